from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.forms import Form
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts.access import SignedInRequest
from core.refusal import Refusal
from queueing.engine import selectors
from queueing.engine.actions import acting, moving
from queueing.engine.actions.acts import Answer
from queueing.engine.api import listing
from queueing.engine.board import polling, timeline
from queueing.engine.board.forms import ActionForm, MoveForm, UndoActionsForm, UndoForm
from queueing.engine.board.page import Board
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import scope_of

STAMP_HEADER = "Board-Stamp"
DIGEST_HEADER = "Board-Digest"


@require_GET
@never_cache
def board(request: SignedInRequest, queue: Queue) -> HttpResponseBase:
    """The whole page or, for a script that sends its stamp, the parts that change."""
    scope = scope_of(request.user, queue, request.GET.get("team", ""))
    if request.GET.get("format") == "csv":
        shown = Board(queue, scope, request.GET)
        return listing.download(shown.snapshot, shown.tab, shown.positions)
    held = request.headers.get(STAMP_HEADER)
    if held is None:
        return HttpResponse(polling.whole_page(request, queue, scope))

    drawing = polling.drawing_since(request, queue, scope, held)
    if drawing is None:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    headers = {STAMP_HEADER: str(drawing.stamp), DIGEST_HEADER: drawing.digest}
    if drawing.digest == request.headers.get(DIGEST_HEADER):
        return HttpResponse(status=HTTPStatus.NO_CONTENT, headers=headers)
    return HttpResponse(drawing.html, headers=headers)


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
    name = selectors.name_of(queue, made.item)
    return {"message": f"{name} is now number {made.to_rank:,}.", "move": made.pk}


@require_POST
@answers_in_words
def undo(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    undone = moving.undo(queue, request.user, _cleaned(UndoForm(request.POST))["move"])
    return {"message": f"{selectors.name_of(queue, undone.item)} is no longer held by that move."}


@require_POST
@answers_in_words
def act(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    asked = _cleaned(ActionForm(queue, request.POST))
    answer = Answer(asked["text"], asked["until"], asked["hours"], asked["days"])
    results = acting.act(queue, request.user, queue.act(asked["act"]), asked["items"], answer)
    return _announcement(queue, results)


@require_POST
@answers_in_words
def undo_actions(request: SignedInRequest, queue: Queue) -> dict[str, object]:
    actions = _cleaned(UndoActionsForm(request.POST))["actions"]
    return _announcement(queue, acting.undo(queue, request.user, actions)) | {"actions": ""}


@require_GET
def answers(request: SignedInRequest, queue: Queue) -> JsonResponse:
    asking = [act for act in queue.acts if act.asks == "text"]
    return JsonResponse({act.key: queue.answers_for(act) for act in asking})


def _announcement(queue: Queue, results: list[acting.Result]) -> dict[str, object]:
    noun = queue.noun.capitalize()
    actions = [result.action for result in results if result.action]
    refused = [result for result in results if result.refusal]
    remarks = [f"{noun} {result.reference}: {result.refusal}" for result in refused]
    if not actions:
        raise Refusal(" ".join(remarks) or f"That {queue.noun} does not exist.")
    first = actions[0]
    if len(actions) == 1:
        summary = f"{selectors.name_of(queue, first.item)}. {timeline.in_words(queue, first)}."
    else:
        done = "Undone" if first.undoes else queue.act(first.kind).done
        summary = f"{len(actions)} {queue.name}. {done}."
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
