"""Reading a queue and moving its items, for programs."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, status
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Ability
from core.refusal import Refusal
from intake.api import schema as described
from intake.api.base import Endpoint
from intake.forms import SinceForm
from queueing.engine import selectors
from queueing.engine.actions import acting, moving
from queueing.engine.actions.acts import Answer
from queueing.engine.api import listing
from queueing.engine.board.forms import MOST_HOURS
from queueing.engine.board.page import FACET_PREFIX, MOVED, TAKEN, Board
from queueing.engine.live.snapshot import SNOOZED
from queueing.engine.loading.items import ItemKind
from queueing.engine.models import Move
from queueing.engine.queue import Queue, queues


class MoveRequest(serializers.Serializer):
    id = serializers.CharField(help_text="The item to move. Give one of the other three to say where.")
    above = serializers.CharField(required=False, help_text="Another item's id.")
    below = serializers.CharField(required=False, help_text="Another item's id.")
    rank = serializers.IntegerField(required=False, min_value=1)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given.keys() - {"id"}) != 1:
            raise serializers.ValidationError("Give exactly one of above, below and rank.")
        return given


class ActionRequest(serializers.Serializer):
    action = serializers.CharField()
    ids = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=acting.MOST_AT_ONCE)
    text = serializers.CharField(required=False, help_text="For a note or an assignment.")
    until = serializers.DateTimeField(required=False, help_text="For a snooze, extension or callback. Or give hours.")
    hours = serializers.FloatField(required=False, min_value=0.01, max_value=MOST_HOURS)


class QueueEndpoint(Endpoint):
    queue: Queue
    changes_need = Ability.ACT

    def key_of(self, reference: str) -> int:
        if (key := self.queue.schema.items.filter(reference=reference).values_list("pk", flat=True).first()) is None:
            raise Http404(f"There is no {self.queue.noun} {reference!r}.")
        return key


class Ranked(QueueEndpoint):
    def get(self, request: Request) -> Any:
        board, asked = Board(self.queue, request.query_params), request.query_params
        problems = [f"{name}: {errors[0]}" for name, errors in board.form.errors.items()]
        for name, choices in {"tab": list(board.standing.rankings), "view": list(board.views)}.items():
            if asked.get(name) and asked[name] not in choices:
                problems.append(f"{name} is one of {', '.join(choices)}.")
        if problems:
            raise ParseError(" ".join(problems))
        return self.listed(
            self.job,
            board.positions.tolist(),
            lambda some: list(listing.entries(self.queue, board.standing, board.tab, some)),
        )


class Moves(QueueEndpoint):
    def get(self, request: Request) -> Any:
        moves: QuerySet[Move] = (
            Move.objects.filter(queue=self.job).select_related("actor").defer("seen").order_by("-pk")
        )
        return self.listed("moves", moves, lambda some: listing.moves(self.queue, some))

    def post(self, request: Request) -> Response:
        asked = self.valid(MoveRequest)
        item, seen = self.key_of(asked.pop("id")), {"api_key": request.auth.name}
        [(where, target)] = asked.items()
        if where == "rank":
            move = moving.move_to_rank(self.queue, request.user, item, target, seen)
        else:
            move = moving.move_beside(self.queue, request.user, item, self.key_of(target), where, seen)
        return Response(listing.moves(self.queue, [move])[0], status.HTTP_201_CREATED)


class OneMove(QueueEndpoint):
    def delete(self, request: Request, move: int) -> Response:
        moving.undo(self.queue, request.user, move)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Actions(QueueEndpoint):
    def get(self, request: Request) -> Any:
        if not (form := SinceForm(request.query_params)).is_valid():
            raise ParseError(f"since: {form.errors['since'][0]}")
        actions = selectors.actions(self.queue, form.cleaned_data["since"])
        return self.listed("changes", actions, lambda some: listing.changes(self.queue, some), columns=listing.CHANGE)

    def post(self, request: Request) -> Response:
        asked, keys = self.valid(ActionRequest), [act.key for act in self.queue.acts]
        if (key := asked.pop("action")) not in keys:
            raise ParseError(f"action is one of {', '.join(keys)}.")
        items = [self.key_of(reference) for reference in asked.pop("ids")]
        results = acting.act(self.queue, request.user, self.queue.act(key), items, Answer(**asked))
        rows = [
            {
                "id": result.reference,
                "change": result.action and result.action.pk,
                "refusal": result.refusal or None,
                "warning": result.warning or None,
            }
            for result in results
        ]
        return Response({"results": rows})


class OneAction(QueueEndpoint):
    def delete(self, request: Request, change: int) -> Response:
        if refusal := acting.undo(self.queue, request.user, [change])[0].refusal:
            raise Refusal(refusal)
        return Response(status=status.HTTP_204_NO_CONTENT)


def urls() -> list[URLPattern]:
    return [pattern for queue in queues().values() for pattern in _urls_of(queue)]


def _urls_of(queue: Queue) -> list[URLPattern]:
    def route(tail: str, view: type[QueueEndpoint], **methods: dict[str, Any]) -> URLPattern:
        name = f"{queue.name}_{view.__name__.lower()}"
        named = {method: own | {"operation_id": f"{name}_{method}"} for method, own in methods.items()}
        return path(f"queues/{queue.name}/{tail}", view.view({"queue": queue, "job": queue.name}, **named))

    text, whole, time = described.TEXT, described.WHOLE, described.TIME
    changing = {column.name: described.of_column(column) for column in queue.schema.changing}
    entry = described.object_of(id=text, **ItemKind.computed, **changing, attributes=described.ATTRIBUTES)
    move = described.object_of(
        move=whole, id=text, side=text, neighbour=text, from_rank=whole, to_rank=whole, by=text, at=time, ends_at=time
    )
    change = described.object_of(
        change=whole,
        at=time,
        **dict.fromkeys(["id", "action", "column", "value", "previous", "by"], text),
        undoes=described.or_null(whole),
    )
    result = described.object_of(
        id=text,
        change=described.or_null(whole),
        refusal=described.or_null(text),
        warning=described.or_null(text, "Such as that a colleague is on it."),
    )
    filters = [
        OpenApiParameter("tab", enum=[*(tab.key for tab in queue.tabs), SNOOZED]),
        OpenApiParameter("view", enum=[*queue.views, TAKEN, MOVED]),
        OpenApiParameter("q", description="Words that must each be in the id or in some attribute."),
        OpenApiParameter("at", time, description="A past moment, instead of now."),
    ]
    return [
        route(
            "",
            Ranked,
            get={
                "summary": "Read the ranked queue",
                "description": f"Filter by an attribute with `{FACET_PREFIX}NAME=VALUE`. Filters keep the ranks.",
                "parameters": [*filters, *described.PAGING],
                "responses": described.pages_of(entry),
            },
        ),
        route(
            "changes/",
            Actions,
            get={
                "summary": "List what people have done, oldest first",
                "parameters": [OpenApiParameter("since", time), *described.PAGING],
                "responses": described.pages_of(change),
            },
            post={
                "summary": "Act on items",
                "description": f"The action is one of {', '.join(act.key for act in queue.acts)}.",
                "request": ActionRequest,
                "responses": described.answers(
                    200,
                    described.object_of(results=described.list_of(result)),
                    "Each succeeds or is refused by itself.",
                ),
            },
        ),
        route(
            "changes/<int:change>/",
            OneAction,
            delete={"summary": "Undo an action", "responses": described.answers(204, None, "Undone.")},
        ),
        route(
            "moves/",
            Moves,
            get={
                "summary": "List moves, latest first",
                "parameters": described.PAGING,
                "responses": described.pages_of(move),
            },
            post={
                "summary": "Move an item",
                "request": MoveRequest,
                "responses": described.answers(201, move, "Moved."),
            },
        ),
        route(
            "moves/<int:move>/",
            OneMove,
            delete={"summary": "Undo a move", "responses": described.answers(204, None, "Undone.")},
        ),
    ]
