"""What files and requests do to a queue's items and events."""
