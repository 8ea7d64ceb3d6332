"""What every other package may use. It has no models."""
