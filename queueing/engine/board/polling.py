"""The board as HTML. Many people poll the same few views, so what is drawn for one is shared for a moment."""

import hashlib
import re
import threading
from collections import defaultdict

from django.core.cache import cache
from django.template.loader import render_to_string

from accounts.access import SignedInRequest
from queueing.engine import selectors
from queueing.engine.board.page import Board
from queueing.engine.queue import Queue
from queueing.engine.selectors import Stamp

SECONDS_SHARED = 1
STAMP = re.compile(r"(\d{1,19})-(\d{1,19})-(\d{1,19})", re.ASCII)

_polls: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def page(request: SignedInRequest, queue: Queue) -> str:
    return _drawn(request, queue, selectors.stamp(queue), "queueing/engine/board/board.html")


def changes_since(request: SignedInRequest, queue: Queue, held: str) -> str:
    """Blank if there are none. A script that sends no proper stamp has just written, and gets the very latest."""
    if not (numbers := STAMP.fullmatch(held)) or request.GET.get("at"):
        return _changes(request, queue, selectors.stamp(queue))
    has = Stamp(*map(int, numbers.groups()))
    if shared := _shared(request, has):
        return shared
    ranked = selectors.just_ranked(queue)
    if (stamp := ranked if ranked and ranked > has else selectors.stamp(queue)) == has:
        return ""
    # Polls take turns, so that however many there are, writes and people's own clicks get their share of the process.
    with _polls[queue.name]:
        return _shared(request, has) or _changes(request, queue, stamp)


def _changes(request: SignedInRequest, queue: Queue, stamp: Stamp) -> str:
    html = _drawn(request, queue, stamp, "queueing/engine/board/_changes.html")
    cache.set(_key(request), (stamp, html), SECONDS_SHARED)
    return html


def _shared(request: SignedInRequest, has: Stamp) -> str:
    """It must be newer than what they hold, or a person's own move could vanish again for a second."""
    stamp, html = cache.get(_key(request), (has, ""))
    return html if stamp > has else ""


def _key(request: SignedInRequest) -> str:
    return hashlib.sha256(f"board {request.user.is_admin} {request.get_full_path()}".encode()).hexdigest()


def _drawn(request: SignedInRequest, queue: Queue, stamp: Stamp, template: str) -> str:
    context = {"board": Board(queue, request.GET, stamp), "queue": queue, "stamp": stamp}
    return render_to_string(template, context, request)
