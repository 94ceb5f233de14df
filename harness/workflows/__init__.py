"""The order of each job's steps."""
