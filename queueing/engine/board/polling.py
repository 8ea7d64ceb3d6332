"""Answering a board's polls.

Many people watch the same few views, so what is drawn for one is shared for a moment.
"""

import hashlib
import re
from dataclasses import dataclass

from django.core.cache import cache
from django.template.loader import render_to_string

from accounts.access import SignedInRequest
from queueing.engine.board import holding
from queueing.engine.board.page import Board
from queueing.engine.live.owner import Stamp
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import Scope

SECONDS_SHARED = 1
STAMP = re.compile(r"(\d{1,19})-(\d{1,19})-(\d{1,19})", re.ASCII)
INVISIBLE = re.compile(r'data-(?:stamp|seen)="[^"]*"')


@dataclass(frozen=True)
class Drawing:
    """The parts of a board that change."""

    stamp: Stamp
    html: str
    digest: str
    """The same for two drawings that look the same."""


def drawing_since(
    request: SignedInRequest, queue: Queue, scope: Scope, held: str
) -> Drawing | None:
    """None if nothing has changed.

    A script that sends no proper stamp has just written, and gets the very latest.
    """
    numbers = STAMP.fullmatch(held)
    if numbers is None or request.GET.get("at"):
        return _draw(request, queue, scope, queue.live.stamp(), is_a_poll=False)

    has = Stamp(*map(int, numbers.groups()))
    shared: Drawing | None = cache.get(_cache_key(request, scope))
    # It must be newer than what they hold, or a person's own move could vanish again for a second.
    if shared and shared.stamp > has:
        return shared
    stamp = queue.live.stamp()
    if stamp == has:
        return None
    return _draw(request, queue, scope, stamp, is_a_poll=True)


def _draw(
    request: SignedInRequest, queue: Queue, scope: Scope, stamp: Stamp, *, is_a_poll: bool
) -> Drawing:
    board = Board(queue, request.user, scope, request.GET, stamp)
    board.is_a_poll = is_a_poll
    context = {"board": board, "queue": queue, "stamp": stamp, "shared_for": SECONDS_SHARED}
    html = render_to_string("queueing/engine/board/_changes.html", context, request)
    drawing = Drawing(stamp, html, _digest(INVISIBLE.sub("", html)))
    cache.set(_cache_key(request, scope), drawing, SECONDS_SHARED)
    return drawing


def _cache_key(request: SignedInRequest, scope: Scope) -> str:
    """Rows look the same to all who have the same rights. Mine and an item's details do not."""
    is_personal = "item" in request.GET or holding.MINE in request.GET.getlist("who")
    viewer = request.user.pk if is_personal else None
    rights = (scope.key, request.user.is_admin, request.read_only)
    return _digest(f"board {viewer} {rights} {request.get_full_path()}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
