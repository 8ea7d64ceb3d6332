"""The people to whom orders are assigned."""
