"""Matching in a large market."""
