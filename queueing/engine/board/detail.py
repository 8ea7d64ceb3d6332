"""One item at one moment: how its priority adds up, what moved its probability, and its facts."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import exp
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.odds import expit, logit
from queueing.engine import wording
from queueing.engine.board import timeline
from queueing.engine.live.snapshot import Standing
from queueing.engine.models import Move
from queueing.engine.queue import Clock, Queue

# Bars reach their full length at this many times the odds.
STRONGEST_FACTOR = 4


@dataclass(frozen=True)
class Contribution:
    rule: str
    words: str
    points: float
    bar: int
    """A percentage of the longest."""


@dataclass(frozen=True)
class Factor:
    words: str
    odds: float
    bar: int


@dataclass(frozen=True)
class Place:
    """Where an open item stands, and why."""

    rank: int
    of: int
    clock: Clock
    priority: float
    contributions: list[Contribution]
    chance: str
    starting_chance: str
    """What the factors multiply: the chance for an item that is average in every way."""
    factors: list[Factor]
    move: Move | None
    remarks: list[str]
    about: Any


@dataclass(frozen=True)
class Detail:
    item: int
    reference: str
    place: Place | None
    """None once it has left the queue."""
    attributes: list[tuple[str, str]]
    happenings: list[timeline.Happening]


def detail(queue: Queue, standing: Standing, key: int) -> Detail | None:
    moment = datetime.fromtimestamp(standing.at, UTC)
    item = queue.schema.items.filter(pk=key, **{f"{queue.schema.opened}__lte": moment}).first()
    if item is None:
        return None
    events = list(queue.schema.events.filter(**{"item": key}, at__lte=moment).order_by("at", "pk"))
    attributes = dict(item.attributes)
    for event in events:
        attributes |= event.attributes
    return Detail(
        item=key,
        reference=item.reference,
        place=_place(queue, standing, key),
        attributes=sorted(attributes.items(), key=lambda pair: pair[0].casefold()),
        happenings=timeline.of(queue, item, events, moment),
    )


def tenths_that_add_up(points: Floats) -> Floats:
    """Rounds each to a tenth so that their sum is the rounded total, as a reader with a pencil expects."""
    floors = np.floor(points * 10)
    spare = round(points.sum() * 10) - int(floors.sum())
    floors[np.argsort(floors - points * 10, kind="stable")[:spare]] += 1
    return floors / 10


def _place(queue: Queue, standing: Standing, key: int) -> Place | None:
    if (tab := standing.tab_of(key)) is None:
        return None
    ranking = standing.rankings[tab]
    state, attributes = ranking.rows([ranking.position_of(key)])
    row = next(state.itertuples())
    points = tenths_that_add_up(ranking.points(row.rank - 1))
    longest = max(np.abs(points).max(initial=0), 1)
    contributions = [
        Contribution(term.name, term.detail(row), float(own), round(100 * abs(own) / longest))
        for term, own in zip(ranking.terms, points, strict=True)
        if own
    ]
    [factors] = standing.explain(pd.Index([key]))
    return Place(
        rank=row.rank,
        of=len(ranking),
        clock=queue.clock(row),
        priority=float(points.sum()),
        contributions=sorted(contributions, key=lambda contribution: -contribution.points),
        chance=wording.chance(row.probability, decimals=1),
        starting_chance=wording.chance(expit(logit(row.probability) - sum(part for _, part in factors)), decimals=1),
        factors=[
            Factor(words, exp(log_odds), round(100 * min(abs(log_odds) / np.log(STRONGEST_FACTOR), 1)))
            for words, log_odds in factors
        ],
        move=standing.moves.get(key),
        remarks=standing.remarks([key], tab)[0],
        about=queue.about(standing, state, attributes),
    )
