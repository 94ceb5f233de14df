"""The steps of `harness test`."""
