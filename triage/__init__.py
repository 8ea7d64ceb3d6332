"""Sorting items into sell, check and recycle, by two thresholds chosen from real costs."""
