"""Chains of skills and their cases, as users write them: in YAML, and the cases also in Markdown."""
