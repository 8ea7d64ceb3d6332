"""What programs can read besides items: final decisions, and the thresholds."""
