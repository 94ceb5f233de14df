"""Grades as text for people and programs. A report depends on the log alone."""
