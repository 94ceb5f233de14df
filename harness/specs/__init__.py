"""What users write, parsed from the bytes given."""
