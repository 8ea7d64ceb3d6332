"""Items and their places as plain rows, for the API and for exports."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from django.utils import timezone

from core import bulk
from intake.storing.records import filled_cells
from queueing.engine import selectors
from queueing.engine.live.snapshot import Standing
from queueing.engine.models import Action, Move
from queueing.engine.queue import Queue
from queueing.engine.schema import Schema

PLACE = ["probability", "priority", "tab", "rank", "reasons"]
CHANGE = ["change", "at", "id", "action", "column", "value", "previous", "by", "undoes"]
CLOCKS_DIFFER_BY = timedelta(hours=1)


def entries(queue: Queue, standing: Standing, tab: str, positions: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Some rows of one of the board's lists."""
    ranking, schema = standing.rankings[tab], queue.schema
    for some in bulk.chunks(list(positions)):
        state, attributes = ranking.rows(some)
        attributes = filled_cells(attributes.drop(columns=schema.text_names))
        for row, reasons, own in zip(state.itertuples(), standing.reasons(tab, state), attributes, strict=True):
            move = standing.moves.get(row.Index)
            yield {
                "tab": tab,
                "rank": row.rank,
                "id": row.reference,
                "priority": round(row.priority, 4),
                "probability": None if pd.isna(row.probability) else row.probability,
                "reasons": [f"Moved by {move.actor}", *reasons] if move else reasons,
                **{name: datetime.fromtimestamp(getattr(row, name), UTC) for name in schema.deadlines},
                **{name: None if pd.isna(text := getattr(row, name)) else text for name in schema.text_names},
                "attributes": own,
            }


def places(queue: Queue, ids: list[str], *, just_written: bool) -> dict[str, dict[str, Any]]:
    """Where some items stand now. One that has left the board has only its last probability."""
    schema, now = queue.schema, timezone.now()
    stored = schema.items.filter(reference__in=ids).values_list(
        "pk", "reference", "revision", "probability", schema.opened, *schema.endings
    )
    found: dict[str, dict[str, Any]] = {}
    unfinished: dict[int, datetime] = {}
    for key, name, _, last, opened, *endings in stored:
        found[name] = dict.fromkeys(PLACE) | {"probability": last, "reasons": []}
        # A sender's clock can be a little ahead of ours.
        if opened <= now + CLOCKS_DIFFER_BY and not any(ending and ending <= now for ending in endings):
            unfinished[key] = opened
    if not unfinished:
        return found
    if (begins := max(unfinished.values())) > now:
        standing = selectors.past_moment(queue, begins.timestamp())
    elif just_written:
        standing = selectors.live_with(queue, max(revision for _, _, revision, *_ in stored))
    else:
        standing = selectors.live(queue)
    for tab, ranking in standing.rankings.items():
        positions = np.flatnonzero(np.isin(ranking.items, list(unfinished)))
        for entry in entries(queue, standing, tab, positions.tolist()):
            found[entry["id"]] = {name: entry[name] for name in PLACE}
    return found


def moves(queue: Queue, some: Sequence[Move]) -> list[dict[str, Any]]:
    keys = [key for move in some for key in (move.item, move.neighbour)]
    ids = dict(queue.schema.items.filter(pk__among=keys).values_list("pk", "reference"))
    return [
        {
            "move": move.pk,
            "id": ids[move.item],
            "side": move.side,
            "neighbour": ids[move.neighbour],
            "from_rank": move.from_rank,
            "to_rank": move.to_rank,
            "by": str(move.actor),
            "at": move.at,
            "ends_at": move.ends_at,
        }
        for move in some
    ]


def changes(queue: Queue, actions: Sequence[Action]) -> list[dict[str, Any]]:
    ids = dict(queue.schema.items.filter(pk__among=[a.item for a in actions]).values_list("pk", "reference"))
    return [
        {
            "change": action.pk,
            "at": action.at,
            "id": ids[action.item],
            "action": action.kind,
            "column": action.column,
            "value": action.value,
            "previous": action.previous,
            "by": str(action.actor),
            "undoes": action.undoes_id,
        }
        for action in actions
    ]


def as_they_are_now(schema: Schema, arrived: list[dict[str, Any]]) -> list[dict[str, Any]]:
    by_id = {row["id"]: row for row in arrived}
    ids = dict(schema.items.filter(reference__among=list(by_id)).values_list("pk", "reference"))
    events = schema.events.filter(**{"item__among": list(ids)}, at__lte=timezone.now()).order_by("at", "pk")
    for key, attributes, *values in events.values_list("item", "attributes", *schema.changing_names):
        row = by_id[ids[key]]
        row["attributes"] |= attributes
        row |= {name: value for name, value in zip(schema.changing_names, values, strict=True) if value}
    return arrived
