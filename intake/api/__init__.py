"""What all endpoints share, and those through which programs send rows."""
