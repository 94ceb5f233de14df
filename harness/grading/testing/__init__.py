"""A skill's cases, graded alone or against runs with no skill."""
