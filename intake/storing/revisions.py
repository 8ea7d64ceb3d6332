"""Every write to a job advances its revision, in the same transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.http import HttpRequest

from intake.models import Revision


def current(job: str) -> int:
    # Every poll and every step of a write asks, and the ORM would take ten times as long.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT number FROM {Revision._meta.db_table} WHERE job = %s", [job])
        return int(cursor.fetchone()[0])


@contextmanager
def writing(job: str) -> Iterator[int]:
    """A transaction that changes a job's data, with the revision to stamp on its rows. Writers take turns here."""
    with transaction.atomic():
        yield advance(job)


def advance(job: str) -> int:
    """The row stays locked until the transaction ends.

    Writers to one job therefore commit in the order of their revisions, and a reader that has
    seen revision N can never miss a change numbered below N.
    """
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {Revision._meta.db_table} SET number = number + 1 WHERE job = %s", [job])
    return current(job)


def lock(job: str) -> None:
    """Makes the job's other writers wait until this transaction ends, for a check that must stay true until then."""
    list(Revision.objects.select_for_update().filter(job=job))


@contextmanager
def held_for(request: HttpRequest, job: str) -> Iterator[None]:
    """Around a form that is checked against what is stored and then saved, so that nobody writes in between."""
    if request.method != "POST":
        yield
        return
    with transaction.atomic():
        lock(job)
        yield
