"""The page from which staff work."""
