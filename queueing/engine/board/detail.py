"""One item at one moment: how its priority adds up, what moved its probability, and its facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import exp, isnan, log

import numpy as np
from django.template.defaultfilters import capfirst, date
from django.utils import timezone

from core.arrays import Floats
from core.columns import NamedRow
from core.odds import expit, logit
from queueing.engine import wording
from queueing.engine.actions.acts import HOLD, REOPEN, RESUME, Act
from queueing.engine.board import timeline
from queueing.engine.live import reading
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Move
from queueing.engine.queue import Clock, Queue
from queueing.engine.ranking.priority import Term
from queueing.engine.worktime import explaining
from queueing.engine.worktime.clocks import WorkClocks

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
class Standing:
    """Where an open item stands, and why."""

    rank: int
    of: int
    clock: Clock
    deadline: str
    """Why it is when it is, if that needs saying."""
    acts: list[Act]
    in_holdout: bool
    """If so, nothing of its priority or risk may be shown."""
    priority: float
    contributions: list[Contribution]
    chance: str
    starting_chance: str
    """What the factors multiply: the chance for an item that is average in every way."""
    factors: list[Factor]
    move: Move | None
    remarks: list[str]
    about: dict[str, object]

    @property
    def is_typical(self) -> bool:
        """It has been scored, and nothing about it counted."""
        return bool(self.factors) and all(factor.odds == 1 for factor in self.factors)


@dataclass(frozen=True)
class Detail:
    item: int
    reference: str
    place: Standing | None
    """None once it has left the queue."""
    acts_once_finished: list[Act]
    attributes: list[tuple[str, str]]
    happenings: list[timeline.Happening]


def detail(queue: Queue, snapshot: Snapshot, key: int, moment: datetime) -> Detail | None:
    item = queue.schema.items.filter(pk=key, **{f"{queue.schema.opened}__lte": moment}).first()
    if item is None or not snapshot.scope.visible([key], moment.timestamp()):
        return None
    events = list(queue.schema.events.filter(**{"item": key}, at__lte=moment).order_by("at", "pk"))
    attributes = dict(item.attributes)
    for event in events:
        attributes |= event.attributes
    return Detail(
        item=key,
        reference=item.reference,
        place=_place(queue, snapshot, key),
        acts_once_finished=[REOPEN] if queue.schema.endings_of(item, moment) else [],
        attributes=sorted(attributes.items(), key=lambda pair: pair[0].casefold()),
        happenings=timeline.of(queue, snapshot.scope, item, events, moment),
    )


def tenths_that_add_up(points: Floats) -> Floats:
    """Rounds each to a tenth, so that their sum is the rounded total."""
    floors = np.floor(points * 10)
    spare = round(points.sum() * 10) - int(floors.sum())
    floors[np.argsort(floors - points * 10, kind="stable")[:spare]] += 1
    return floors / 10


def _place(queue: Queue, snapshot: Snapshot, key: int) -> Standing | None:
    tab = snapshot.tab_of(key)
    if tab is None:
        return None
    ranking = snapshot.rankings[tab]
    item = ranking.at([ranking.position_of(key)])
    [row] = item.state.rows()
    [factors] = snapshot.explain(item.keys)
    points = tenths_that_add_up(ranking.points(item)[0])
    starting_log_odds = logit(row.probability) - sum(factor.log_odds for factor in factors)
    is_held = queue.schema.has_deadlines and not isnan(row.held_since)
    needless = HOLD if is_held else RESUME
    return Standing(
        rank=row.rank,
        of=len(ranking),
        clock=queue.clock(row),
        deadline=_deadline(queue, row, snapshot.known_at) if queue.schema.has_deadlines else "",
        acts=[act for act in queue.acts_on_open_items if act is not needless],
        in_holdout=row.in_holdout,
        priority=float(points.sum()),
        contributions=_contributions(ranking.terms, points.tolist(), row),
        chance=wording.chance(row.probability, decimals=1),
        starting_chance=wording.chance(expit(starting_log_odds), decimals=1),
        factors=[_factor(factor.words, factor.log_odds) for factor in factors],
        move=snapshot.latest_move(tab, key),
        remarks=snapshot.remarks(item, tab)[0],
        about=queue.about(snapshot, item),
    )


def _deadline(queue: Queue, row: NamedRow, at: float) -> str:
    if isnan(row.due_at):
        return ""
    sentences = []
    if row.is_promised and not isnan(row.held_since):
        sentences.append("Its deadline is a promise, so the hold doesn't move it.")
    if row.has_target:
        clocks = WorkClocks(reading.facts_among(queue.schema, "pk", [row.key]).until(at), at)
        due = date(timezone.localtime(reading.as_moment(clocks.first_deadline[0])), "D j M Y, H:i")
        if row.is_promised:
            sentences.append(f"It was first due {due}, and is judged by that.")
        elif not queue.schema.deadlines:
            # Its row shows its age, so the date has yet to be said.
            sentences.append(f"Due {due}.")
        zone = timezone.get_current_timezone_name()
        sentences.append(capfirst(explaining.target_deadline(clocks, at, zone)))
    return " ".join(sentences)


def _contributions(terms: Sequence[Term], points: list[float], row: NamedRow) -> list[Contribution]:
    longest = max([1, *map(abs, points)])
    contributions = []
    for term, added in zip(terms, points, strict=True):
        if added:
            bar = round(100 * abs(added) / longest)
            contributions.append(Contribution(term.name, term.detail(row), added, bar))
    return sorted(contributions, key=lambda contribution: -contribution.points)


def _factor(words: str, log_odds: float) -> Factor:
    strength = min(abs(log_odds) / log(STRONGEST_FACTOR), 1)
    return Factor(words, exp(log_odds), round(100 * strength))
