"""Backups, the demo, and how soon a command starts."""
