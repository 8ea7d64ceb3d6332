"""Tuning the two thresholds, and putting them in force."""
