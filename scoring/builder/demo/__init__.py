"""A simulated table of subscribers."""
