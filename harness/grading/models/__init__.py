"""Which model a skill needs: behaviours scored, cost weighed, one model recommended."""
