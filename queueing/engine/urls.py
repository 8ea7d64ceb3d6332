from collections.abc import Callable
from functools import partial

from django.http.response import HttpResponseBase
from django.urls import URLPattern, path

from accounts.access import open_to
from queueing.engine import report_views, views
from queueing.engine.queue import Queue

Route = tuple[str, Callable[..., HttpResponseBase], str]


def board_urls(queue: Queue) -> list[URLPattern]:
    """Include these under a namespace that is the queue's name."""
    for_staff: list[Route] = [
        ("", views.board, "board"),
        ("moves/", views.move, "move"),
        ("moves/undo/", views.undo, "undo"),
        ("actions/", views.act, "act"),
        ("actions/undo/", views.undo_actions, "undo_actions"),
        ("actions/answers/", views.answers, "answers"),
        ("changes/", report_views.changes, "changes"),
        ("results/", report_views.results, "results"),
    ]
    for_admins: list[Route] = [
        ("replay/", report_views.replay, "replay"),
        ("replay/suggest/", report_views.suggest, "suggest"),
        ("replay/adopt/", report_views.adopt_suggestion, "adopt"),
    ]
    return [
        path(route, open_to(*roles)(partial(view, queue=queue)), name=name)
        for roles, routes in [([queue.role], for_staff), ([], for_admins)]
        for route, view, name in routes
    ]
