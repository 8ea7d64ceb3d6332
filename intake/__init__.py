"""Bringing data in: read a file, validate all of it, then write it in short chunks."""
