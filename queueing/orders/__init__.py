"""Which orders will be late."""
