from collections.abc import Callable
from functools import partial

from django.http.response import HttpResponseBase
from django.urls import URLPattern, path

from accounts.access import MANAGERS, open_to
from queueing.engine.board import views as board
from queueing.engine.board.personal import views as personal
from queueing.engine.queue import Queue
from queueing.engine.reports import views as reports
from queueing.engine.reports.results import Results

Route = tuple[str, Callable[..., HttpResponseBase], str]


def board_urls(queue: Queue, results: type[Results] = Results) -> list[URLPattern]:
    """Include these under a namespace that is the queue's name."""
    to_read: list[Route] = [
        ("", board.board, "board"),
        ("finished/", board.finished, "finished"),
        ("changes/", reports.changes, "changes"),
        ("results/", partial(reports.results, report=results), "results"),
    ]
    for_oneself: list[Route] = [
        ("news/", personal.news, "news"),
        ("filters/", personal.save_filter, "save_filter"),
        ("filters/<int:key>/delete/", personal.delete_filter, "delete_filter"),
    ]
    for_staff: list[Route] = [
        ("next/", board.take_next, "next"),
        ("moves/", board.move, "move"),
        ("moves/undo/", board.undo, "undo"),
        ("actions/", board.act, "act"),
        ("actions/undo/", board.undo_actions, "undo_actions"),
        ("actions/answers/", board.answers, "answers"),
    ]
    for_admins: list[Route] = [
        ("replay/", reports.replay, "replay"),
        ("replay/suggest/", reports.suggest, "suggest"),
        ("replay/adopt/", reports.adopt_suggestion, "adopt"),
    ]
    audiences = [
        (to_read, open_to(queue.role, readers=MANAGERS)),
        (for_oneself, open_to(queue.role, *MANAGERS)),
        (for_staff, open_to(queue.role)),
        (for_admins, open_to()),
    ]
    patterns = []
    for routes, opened in audiences:
        for route, view, name in routes:
            patterns.append(path(route, opened(partial(view, queue=queue)), name=name))
    return patterns
