"""Child processes, folders and network calls."""
