"""Wiring only: settings, URLs, Celery and the command line."""
