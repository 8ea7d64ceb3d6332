"""Editing a queue's rules, and trying changes out."""
