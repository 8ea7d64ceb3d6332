from django.db import models

from intake import limits
from intake.kinds import Column, Type

# As long as an attribute can be, since some systems list everybody who shares the work.
ASSIGNEE = Column("assignee", Type.TEXT, "Who is working on it", longest=limits.CELL_LENGTH)


def assignee_field() -> models.CharField:
    """Null, so that adding it rewrites no table."""
    return models.CharField(max_length=ASSIGNEE.longest, null=True, blank=True)
