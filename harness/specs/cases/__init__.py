"""Test cases. Each format that people keep them in has a module here, and all load into the one `Case`."""
