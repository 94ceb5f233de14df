"""Reads `tests/scenarios.md`: requests, each with the weighted behaviours that an answer is scored on."""
