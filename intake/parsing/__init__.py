"""From text to times, numbers and flags."""
