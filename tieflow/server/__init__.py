"""`tieflow serve`: a read-only HTTP API under /v1, and the explorer that a browser loads from /."""
