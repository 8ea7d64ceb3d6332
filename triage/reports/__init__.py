"""Defects, realised cost and the replay."""
