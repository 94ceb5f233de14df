"""Run an agent in a scratch workspace and append what happens."""
