"""The dispatcher's screens."""
