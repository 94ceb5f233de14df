"""Commands. Each parses its arguments, calls one workflow and prints."""
