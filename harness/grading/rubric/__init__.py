"""The four-dimension rubric, on outputs and on a skill's text, and the anti-pattern audit."""
