"""Skill Ledger: log every run of an agent skill, and grade it from the log alone."""
