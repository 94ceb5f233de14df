"""The namespace audit: grades a memory skill by what the agent left, whatever the agent said about it."""
