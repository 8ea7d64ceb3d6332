"""Keeping calendars and targets: loading and editing them, and putting a change into force."""
