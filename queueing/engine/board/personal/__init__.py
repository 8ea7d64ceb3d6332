"""What is one person's own on a board that colleagues share."""
