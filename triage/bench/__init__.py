"""Where inspectors give their verdicts."""
