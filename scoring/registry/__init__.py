"""The jobs, their settings, and their model versions: train, compare, publish, roll back."""
