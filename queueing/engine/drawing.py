"""The board as HTML. Many people poll the same few views, so what is drawn for one is shared for a moment."""

import hashlib
import re

from django.core.cache import cache
from django.template.loader import render_to_string

from accounts.access import SignedInRequest
from queueing.engine import selectors
from queueing.engine.board import Board
from queueing.engine.queue import Queue

SECONDS_SHARED = 1
STAMP = re.compile(r"(\d{1,19})-(\d{1,19})-(\d{1,19})", re.ASCII)


def page(request: SignedInRequest, queue: Queue) -> str:
    return _drawn(request, queue, selectors.stamp(queue), "queueing/engine/board.html")


def changes_since(request: SignedInRequest, queue: Queue, held: str) -> str:
    """Blank if there are none. A script that sends no proper stamp has just written, and gets the very latest."""
    key = hashlib.sha256(f"board {request.user.is_admin} {request.get_full_path()}".encode()).hexdigest()
    # What is shared must be newer than what they hold, or a person's own move could vanish again for a second.
    has = tuple(map(int, numbers.groups())) if (numbers := STAMP.fullmatch(held)) else None
    if has and (shared := cache.get(key)) and shared[0] > has:
        return str(shared[1])
    ranked = selectors.ranked_within(queue, SECONDS_SHARED)
    if str(stamp := ranked if has and ranked and ranked > has else selectors.stamp(queue)) == held:
        return ""
    html = _drawn(request, queue, stamp, "queueing/engine/_changes.html")
    cache.set(key, (tuple(stamp), html), SECONDS_SHARED)
    return html


def _drawn(request: SignedInRequest, queue: Queue, stamp: selectors.Stamp, template: str) -> str:
    context = {"board": Board(queue, request.GET, stamp), "queue": queue, "stamp": stamp}
    return render_to_string(template, context, request)
