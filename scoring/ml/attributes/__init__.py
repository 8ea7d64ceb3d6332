"""What a free-form column holds, and whether a model may learn from it."""
