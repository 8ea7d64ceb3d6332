"""Every write to a queue advances its revision, in the same transaction."""

from django.db.models import F

from queueing.engine.models import Revision


def current(queue: str) -> int:
    return Revision.objects.values_list("number", flat=True).get(queue=queue)


def advance(queue: str) -> int:
    """The row stays locked until the transaction ends.

    Writers to one queue therefore commit in the order of their revisions, and a reader that has
    seen revision N can never miss a change numbered below N.
    """
    Revision.objects.filter(queue=queue).update(number=F("number") + 1)
    return current(queue)
