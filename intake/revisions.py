"""Every write to a job advances its revision, in the same transaction."""

from django.db.models import F

from intake.models import Revision


def current(job: str) -> int:
    return Revision.objects.values_list("number", flat=True).get(job=job)


def advance(job: str) -> int:
    """The row stays locked until the transaction ends.

    Writers to one job therefore commit in the order of their revisions, and a reader that has
    seen revision N can never miss a change numbered below N.
    """
    Revision.objects.filter(job=job).update(number=F("number") + 1)
    return current(job)
