"""The chance that an item is good, and the cheapest thresholds. It imports no Django."""
