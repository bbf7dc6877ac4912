"""Check-ins on Kafka: the Faust worker that stores them, and the feed that publishes them."""
