"""A simulated freight market."""
