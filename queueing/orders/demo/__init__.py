"""A simulated editing business."""
