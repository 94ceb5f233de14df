"""Statistics for small samples, in plain Python."""
