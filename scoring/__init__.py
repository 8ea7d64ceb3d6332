"""Models: the maths, and the record of what was trained."""
