"""Which shipments suit which carrier."""
