"""Matching and booking, for programs."""
