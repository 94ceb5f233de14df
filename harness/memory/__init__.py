"""The namespace model: operations, and the state that they fold to."""
