"""An edit against what was there."""
