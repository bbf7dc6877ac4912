"""Studies that read the same store."""
