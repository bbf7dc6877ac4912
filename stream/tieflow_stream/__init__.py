"""Check-ins coming in: file readers, messages, agents, replay and the Kafka worker."""
