"""The board, writes and training."""
