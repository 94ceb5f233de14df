"""Grades a chain of skills: its cases, and the tests that its definition implies."""
