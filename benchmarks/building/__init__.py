"""The model builder."""
