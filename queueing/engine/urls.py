from functools import partial

from django.urls import URLPattern, path

from accounts.access import open_to
from queueing.engine import views
from queueing.engine.queue import Queue


def board_urls(queue: Queue) -> list[URLPattern]:
    """Include these under a namespace that is the queue's name."""
    routes = [("", views.board, "board"), ("moves/", views.move, "move"), ("moves/undo/", views.undo, "undo")]
    return [path(route, open_to(queue.role)(partial(view, queue=queue)), name=name) for route, view, name in routes]
