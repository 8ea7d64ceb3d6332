from collections.abc import Callable
from functools import partial, wraps
from http import HTTPStatus
from typing import Any

import numpy as np
from django.forms import Form
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.text import capfirst
from django.views.decorators.cache import never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_GET, require_POST

from accounts.access import SignedInRequest
from core.refusal import Refusal
from queueing.engine import naming
from queueing.engine.actions import acting, moving
from queueing.engine.actions.acts import ASSIGN, HAND_OVER, NOTE, Answer
from queueing.engine.actions.staff import Staff
from queueing.engine.api import listing
from queueing.engine.board import polling, timeline
from queueing.engine.board.filtering import FilteredList
from queueing.engine.board.forms import (
    ActionForm,
    AnswersForm,
    BoardForm,
    MoveForm,
    UndoActionsForm,
    UndoForm,
)
from queueing.engine.board.holding import Holders
from queueing.engine.board.page import PAGE_SIZE, Board
from queueing.engine.board.personal.models import SavedFilter
from queueing.engine.board.personal.news import News
from queueing.engine.board.searching import MOST_FINISHED, Search
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import Scope, scope_of, teams_of

STAMP_HEADER = "Board-Stamp"
DIGEST_HEADER = "Board-Digest"


@require_GET
@never_cache
@gzip_page
def board(request: SignedInRequest, queue: Queue) -> HttpResponseBase:
    """The whole page or, for a script that sends its stamp, the parts that change."""
    scope = _scope(request, queue)
    if request.GET.get("format") == "csv":
        shown = FilteredList(queue, request.user, scope, request.GET)
        return listing.download(shown.snapshot, shown.tab, shown.positions)
    held = request.headers.get(STAMP_HEADER)
    if held is None:
        return _whole_page(request, queue, scope)

    drawing = polling.drawing_since(request, queue, scope, held)
    if drawing is None:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    headers = {STAMP_HEADER: str(drawing.stamp), DIGEST_HEADER: drawing.digest}
    if drawing.digest == request.headers.get(DIGEST_HEADER):
        return HttpResponse(status=HTTPStatus.NO_CONTENT, headers=headers)
    return HttpResponse(drawing.html, headers=headers)


@require_GET
@never_cache
def finished(request: SignedInRequest, queue: Queue) -> HttpResponse:
    """The finished items that a search finds."""
    form = BoardForm(request.GET)
    form.is_valid()
    search = Search(queue, form.cleaned_data.get("q", ""), timezone.now())
    found = search.finished(_scope(request, queue))
    context = {"queue": queue, "found": found[:MOST_FINISHED], "has_more": found[MOST_FINISHED:]}
    return render(request, "queueing/engine/board/_finished.html", context)


def answers_in_words(action: Callable[..., dict[str, object]]) -> Callable[..., JsonResponse]:
    """Whether it worked or was refused, the board gets a sentence to announce."""

    @wraps(action)
    def view(*args: Any, **kwargs: Any) -> JsonResponse:
        try:
            return JsonResponse(action(*args, **kwargs))
        except Refusal as refusal:
            return JsonResponse({"message": str(refusal)}, status=HTTPStatus.CONFLICT)

    return view


@require_POST
@answers_in_words
def move(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    asked = _cleaned(MoveForm(request.POST))
    actor = request.user
    if asked["rank"]:
        made = moving.move_to_rank(queue, actor, asked["item"], asked["rank"], asked["seen"])
    else:
        beside = (asked["neighbour"], asked["side"])
        made = moving.move_beside(queue, actor, asked["item"], *beside, asked["seen"])
    name = _name(queue, made.item)
    return {"message": f"{name} is now number {made.to_rank:,}.", "move": made.pk}


@require_POST
@answers_in_words
def undo(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    undone = moving.undo(queue, request.user, _cleaned(UndoForm(request.POST))["move"])
    return {"message": f"Undid the move of {_name(queue, undone.item)}."}


@require_POST
@answers_in_words
def act(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    asked = _cleaned(ActionForm(queue, request.POST))
    answer = Answer(asked["text"], asked["until"], asked["hours"], asked["days"], asked["to"])
    results = acting.act(queue, request.user, queue.act(asked["act"]), asked["items"], answer)
    return _announcement(queue, results)


@require_POST
@answers_in_words
def undo_actions(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    actions = _cleaned(UndoActionsForm(request.POST))["actions"]
    return _announcement(queue, acting.undo(queue, request.user, actions)) | {"actions": ""}


@require_POST
@answers_in_words
def take_next(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    """The address says which list the person is working down."""
    known_until = acting.latest_action()
    shown = FilteredList(queue, request.user, _scope(request, queue), request.GET)
    if shown.past:
        raise Refusal("An earlier day cannot be changed.")
    listed = shown.ranking.keys[shown.positions]
    is_free = shown.ranking.column(partial(shown.holders.are_free_for, request.user))
    claim = acting.take_first(queue, request.user, listed[is_free[shown.positions]], known_until)
    if claim is None and len(listed):
        raise Refusal(f"Nothing is free. Every {queue.noun} here is taken or assigned.")
    if claim is None:
        raise Refusal("There is nothing in this list.")
    place = int(np.flatnonzero(listed == claim.item)[0])
    return {
        "message": f"{_name(queue, claim.item)} is yours.",
        "actions": str(claim.pk),
        "items": [claim.item],
        "page": place // PAGE_SIZE + 1,
    }


@require_GET
@answers_in_words
def answers(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    """What an act's dialog offers: pairs of a value and its words."""
    asked = _cleaned(AnswersForm(request.GET))
    scope = scope_of(request.user, queue)
    if asked["act"] == ASSIGN.key:
        names = Holders(queue, queue.live.recent().within(scope)).names_to_assign()
        return {"answers": [(name, name) for name in names]}
    items = scope.visible(asked["items"][: acting.MOST_AT_ONCE])
    if asked["act"] != HAND_OVER.key or not items:
        return {"answers": []}
    colleagues = [person for person in Staff(queue).who_see(items) if person != request.user]
    if not colleagues:
        raise Refusal("Nobody else can see this. An admin can add colleagues under Settings.")
    return {"answers": [(colleague.pk, str(colleague)) for colleague in colleagues]}


def _scope(request: SignedInRequest, queue: Queue) -> Scope:
    return scope_of(request.user, queue, request.GET.get("team", ""))


def _whole_page(request: SignedInRequest, queue: Queue, scope: Scope) -> HttpResponse:
    person = request.user
    stamp = queue.live.stamp()
    shown = Board(queue, person, scope, request.GET, stamp)
    team = request.GET.get("team", "")
    context = {
        "board": shown,
        "queue": queue,
        "stamp": stamp,
        "teams": teams_of(person, queue),
        "sees_all": lambda: scope_of(person, queue).is_whole,
        "team_title": scope.title or "All teams",
        "news": None if shown.past else News(queue, shown.snapshot, person, team),
        "saved_filters": SavedFilter.objects.filter(person=person, queue=queue.name),
    }
    return render(request, "queueing/engine/board/board.html", context)


def _name(queue: Queue, item: int) -> str:
    return naming.names_of(queue, [item])[item].in_a_sentence(queue.noun)


def _announcement(queue: Queue, results: list[acting.Result]) -> dict[str, object]:
    noun = capfirst(queue.noun)
    actions = [result.action for result in results if result.action]
    refused = [result for result in results if result.refusal]
    remarks = [f"{noun} {result.reference}: {result.refusal}" for result in refused]
    if not actions:
        raise Refusal(" ".join(remarks) or f"That {queue.noun} does not exist.")
    first = actions[0]
    if len(actions) > 1:
        done = "Undone" if first.undoes else queue.act(first.kind).done
        summary = f"{len(actions)} {queue.plural}. {done}."
    elif first.kind == NOTE.key:
        summary = f"{_name(queue, first.item)}. Note added."
    else:
        summary = f"{_name(queue, first.item)}. {timeline.in_words(queue, first)}."
    remarks += [result.warning for result in results if result.warning]
    return {
        "message": " ".join([summary, *remarks]),
        "warns": bool(remarks),
        "actions": ",".join(str(action.pk) for action in actions),
        "items": [action.item for action in actions],
    }


def _cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Refusal(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return form.cleaned_data
