"""Wiring only: settings, URLs, Celery and the command line."""

from ordersite.celery import app as celery_app

__all__ = ["celery_app"]
