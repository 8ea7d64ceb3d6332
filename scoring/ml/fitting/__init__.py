"""Ways to split history and to fit a model to it."""
