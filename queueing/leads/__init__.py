"""Which leads to call."""
