"""Reading a queue and moving its items, for programs."""

from datetime import datetime
from functools import partial

from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Ability, User
from core.caching import cached
from core.refusal import Refusal
from intake.api import schema
from intake.api.base import Endpoint
from intake.api.serializers import Operation
from intake.forms import SinceForm
from queueing.engine import selectors
from queueing.engine.actions import acting, moving
from queueing.engine.actions.acts import Answer
from queueing.engine.actions.staff import staff_of
from queueing.engine.api import listing, serializers
from queueing.engine.board.filtering import MOVED, TAKEN, FilteredList
from queueing.engine.board.holding import MINE, UNASSIGNED
from queueing.engine.board.narrowing import IS
from queueing.engine.live.snapshot import SNOOZED
from queueing.engine.models import Move
from queueing.engine.queue import Queue, queues
from queueing.engine.teams.scope import Scope, scope_named

TEAM = OpenApiParameter("team", description="A team's id, for its items alone and its own ranks.")


class QueueEndpoint(Endpoint):
    queue: Queue
    changes_need = Ability.ACT

    @cached
    def scope(self) -> Scope:
        """What the key's owner sees, or the team that the address names."""
        team = self.request.query_params.get("team", "")
        try:
            return scope_named(self.queue, team, self.request.user)
        except Refusal as refusal:
            raise ParseError(str(refusal)) from refusal

    def key_of(self, reference: str) -> int:
        items = self.queue.schema.items.filter(reference=reference)
        keys = self.scope.visible(items.values_list("pk", flat=True))
        if not keys:
            raise Http404(f"There is no {self.queue.noun} {reference!r}.")
        return keys[0]


class RankedItems(QueueEndpoint):
    def get(self, request: Request) -> HttpResponseBase:
        asked = request.query_params
        board = FilteredList(self.queue, request.user, self.scope, asked)
        problems = [f"{name}: {errors[0]}" for name, errors in board.form.errors.items()]
        allowed = {"tab": list(board.snapshot.rankings), "view": list(board.views)}
        for name, choices in allowed.items():
            if asked.get(name) and asked[name] not in choices:
                problems.append(f"{name} is one of {', '.join(choices)}.")
        if problems:
            raise ParseError(" ".join(problems))
        if asked.get("format") == "csv":
            return listing.download(board.snapshot, board.tab, board.positions)
        return self.listed(
            self.job,
            board.positions,
            partial(listing.entries, board.snapshot, board.tab),
        )

    @staticmethod
    def description(queue: Queue) -> Operation:
        tabs = [tab.key for tab in queue.tabs]
        filters = [
            OpenApiParameter("tab", enum=[*tabs, SNOOZED]),
            OpenApiParameter(
                "who",
                description=f"`{MINE}` (the key's owner's), `{UNASSIGNED}`, or `@` and a username.",
            ),
            OpenApiParameter("view", enum=[*queue.views, TAKEN, MOVED]),
            OpenApiParameter(
                "q",
                description="Words that must each be in the id, an attribute or a note.",
            ),
            OpenApiParameter("at", datetime, description="A past moment, instead of now."),
        ]
        return Operation(
            operation_id=f"{queue.name}_ranked_get",
            summary="Read the ranked queue",
            description=(f"Filter by an attribute with `{IS}NAME=VALUE`. Filters keep the ranks."),
            parameters=[*filters, TEAM, *schema.PAGING],
            responses=schema.pages_of(serializers.entry_serializer(queue)),
        )


class Moves(QueueEndpoint):
    @extend_schema(
        summary="List moves, latest first",
        parameters=[TEAM, *schema.PAGING],
        responses=schema.pages_of(serializers.MoveSerializer),
    )
    def get(self, request: Request) -> HttpResponseBase:
        moves = Move.objects.filter(queue=self.job).select_related("actor").defer("seen")
        latest_first = self.queue.only_within(self.scope, moves).order_by("-pk")
        represent = partial(listing.moves, self.queue, scope=self.scope)
        return self.listed("moves", latest_first, represent)

    @extend_schema(
        summary="Move an item",
        parameters=[TEAM],
        request=serializers.MoveRequestSerializer,
        responses=schema.answers(201, serializers.MoveSerializer, "Moved."),
    )
    def post(self, request: Request) -> Response:
        asked = self.valid(serializers.MoveRequestSerializer)
        item = self.key_of(asked["id"])
        seen = {"api_key": request.auth.name, **self.scope.query}
        if "rank" in asked:
            move = moving.move_to_rank(self.queue, request.user, item, asked["rank"], seen)
        else:
            side = "above" if "above" in asked else "below"
            neighbour = self.key_of(asked[side])
            move = moving.move_beside(self.queue, request.user, item, neighbour, side, seen)
        [made] = listing.moves(self.queue, [move], self.scope)
        return Response(made, status.HTTP_201_CREATED)


class OneMove(QueueEndpoint):
    @extend_schema(summary="Undo a move", responses=schema.answers(204, None, "Undone."))
    def delete(self, request: Request, move: int) -> Response:
        moving.undo(self.queue, request.user, move)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Actions(QueueEndpoint):
    @extend_schema(
        summary="List what people have done, oldest first",
        parameters=[OpenApiParameter("since", datetime), TEAM, *schema.PAGING],
        responses=schema.pages_of(serializers.ChangeSerializer),
    )
    def get(self, request: Request) -> HttpResponseBase:
        form = SinceForm(request.query_params)
        if not form.is_valid():
            raise ParseError(f"since: {form.errors['since'][0]}")
        actions = selectors.actions(self.queue, form.cleaned_data["since"])
        return self.listed(
            "changes",
            self.queue.only_within(self.scope, actions),
            lambda some: listing.changes(self.queue, some),
            columns=listing.CHANGE,
        )

    def post(self, request: Request) -> Response:
        asked = self.valid(serializers.ActionRequestSerializer)
        action = asked.pop("action")
        known_actions = [act.key for act in self.queue.acts]
        if action not in known_actions:
            raise ParseError(f"action is one of {', '.join(known_actions)}.")
        items = [self.key_of(reference) for reference in asked.pop("ids")]
        act = self.queue.act(action)
        if "to" in asked:
            asked["to"] = self._colleague(asked["to"])
        results = acting.act(self.queue, request.user, act, items, Answer(**asked))
        rows = [
            {
                "id": result.reference,
                "change": result.action.pk if result.action else None,
                "refusal": result.refusal or None,
                "warning": result.warning or None,
            }
            for result in results
        ]
        return Response({"results": rows})

    def _colleague(self, username: str) -> User:
        colleague = staff_of(self.queue).filter(username__iexact=username).first()
        if colleague is None:
            raise ParseError(f"to: nobody who works on {self.job} has the username {username!r}.")
        return colleague

    @staticmethod
    def description_of_post(queue: Queue) -> Operation:
        return Operation(
            summary="Act on items",
            description=f"The action is one of {', '.join(act.key for act in queue.acts)}.",
            request=serializers.ActionRequestSerializer,
            responses=schema.answers(
                200,
                serializers.ActionResultsSerializer,
                "Each succeeds or is refused by itself.",
            ),
        )


class OneAction(QueueEndpoint):
    @extend_schema(summary="Undo an action", responses=schema.answers(204, None, "Undone."))
    def delete(self, request: Request, change: int) -> Response:
        [result] = acting.undo(self.queue, request.user, [change])
        if result.refusal:
            raise Refusal(result.refusal)
        return Response(status=status.HTTP_204_NO_CONTENT)


def urls() -> list[URLPattern]:
    patterns = []
    for queue in queues().values():
        patterns += _urls_of(queue)
    return patterns


def _urls_of(queue: Queue) -> list[URLPattern]:
    root = f"queues/{queue.name}/"
    attributes = {"queue": queue, "job": queue.name}
    return [
        path(root, RankedItems.view(attributes, get=RankedItems.description(queue))),
        path(f"{root}changes/", Actions.view(attributes, post=Actions.description_of_post(queue))),
        path(f"{root}changes/<int:change>/", OneAction.view(attributes)),
        path(f"{root}moves/", Moves.view(attributes)),
        path(f"{root}moves/<int:move>/", OneMove.view(attributes)),
    ]
