"""The ways in and out for text that came from outside."""
