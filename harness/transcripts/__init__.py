"""Other tools' formats as events, one module a format."""
