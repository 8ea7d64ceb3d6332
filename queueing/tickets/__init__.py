"""Which open tickets will escalate."""
