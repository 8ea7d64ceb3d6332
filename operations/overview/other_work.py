"""What the Overview says of the jobs besides orders, within what its reader may see."""

from collections.abc import Callable, Iterable
from functools import partial

from django.urls import reverse

from accounts import jobs as site
from accounts.access import screens_for
from accounts.models import User
from operations.overview.page import MOST_ROWS, ROWS_AT_FIRST
from operations.overview.shares import Shares
from queueing.engine.board.narrowing import EVERY_TAB
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import Scope, scope_of, scope_of_address
from queueing.orders.queue import orders
from scoring.registry.jobs import Figure, Job, jobs

Lines = dict[str, list[Figure]]
"""By the title of each job that is in use."""


def jobs_read_by(*readers: User) -> list[Job]:
    """Those that all of them have a page of."""
    names = [name for name in site.shown_jobs() if name in jobs]
    for reader in readers:
        sections = {screen.section for screen in screens_for(reader)}
        names = [name for name in names if name in sections]
    return [jobs[name] for name in names]


def all_lines() -> Lines:
    return _lines(jobs_read_by(), Scope)


def lines_for(reader: User) -> Lines:
    return _lines(jobs_read_by(reader), partial(scope_of, reader))


def lines_for_address(address: str) -> Lines:
    """An email to a team's member says no more than their own page does."""
    members = User.objects.filter(email__iexact=address).exclude(teams=None)
    return _lines(jobs_read_by(*members), partial(scope_of_address, address))


def shares_for(reader: User, in_full: str) -> list[Shares]:
    """Orders have a fuller table of their own. `in_full` names a queue whose table to lengthen."""
    found = []
    for job in jobs_read_by(reader):
        if isinstance(job, Queue) and job is not orders:
            found.append(Shares(job, reader, MOST_ROWS if job.name == in_full else ROWS_AT_FIRST))
    return [shares for shares in found if shares.total.size]


def _lines(shown: Iterable[Job], scope_in: Callable[[Queue], Scope]) -> Lines:
    lines = {}
    for job in shown:
        figures = job.at_a_glance()
        if figures and isinstance(job, Queue) and not (scope := scope_in(job)).is_whole:
            figures = [_open_within(job, scope)]
        if figures:
            lines[site.title_of(job.name)] = figures
    return lines


def _open_within(queue: Queue, scope: Scope) -> Figure:
    """In place of the queue's own figures, which count every team's items."""
    count = sum(map(len, queue.live.current().within(scope).rankings.values()))
    board = reverse(f"{queue.name}:board", query={EVERY_TAB: "1"})
    return Figure(f"{count:,} open in {scope.title}", board)
