"""Ask a model or a person."""
