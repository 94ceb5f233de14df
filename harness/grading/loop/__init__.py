"""The validation loop: run, score, patch, repeat. Its next step is a function of its events."""
