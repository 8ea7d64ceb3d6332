"""A table in, a logistic model out."""
