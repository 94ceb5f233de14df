"""Carries a plan out: fetches the evidence that a grader asks for, and appends it."""
