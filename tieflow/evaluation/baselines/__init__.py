"""Published ways to score ties that tieflow itself does not use, for comparison."""
