"""Slow work. Celery carries it out, and the database remembers it."""
