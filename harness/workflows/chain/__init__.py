"""Tests chains of skills: find them and their skills, plan, and carry each out."""
