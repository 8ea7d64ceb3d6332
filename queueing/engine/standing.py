"""A whole queue at one moment: its open items, in their tabs and in their order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from django.utils import timezone

from intake.selectors import attribute_names
from queueing.engine import filtering
from queueing.engine.actions import SNOOZE, TAKE
from queueing.engine.facts import Factors, Facts, Scores
from queueing.engine.models import Action, Move
from queueing.engine.placement import Placement
from queueing.engine.queue import Queue
from queueing.engine.ranking import Ranking, Term, points_of, rank
from scoring.registry.models import ModelVersion

SNOOZED = "snoozed"
POINTS_THAT_WAKE = 15


@dataclass(frozen=True)
class Standing:
    queue: Queue
    at: float
    version: ModelVersion | None
    facts: Facts
    context: Any
    explain: Callable[[pd.Index], list[Factors]]
    rankings: dict[str, Ranking] = field(default_factory=dict)
    """By tab."""
    moves: dict[int, Move] = field(default_factory=dict)
    """Each item's latest move that is in force."""
    claims: dict[int, Action] = field(default_factory=dict)
    snoozes: dict[int, Action] = field(default_factory=dict)
    """With those of the items that have come back early."""

    def tab_of(self, item: int) -> str | None:
        return next((key for key, ranking in self.rankings.items() if ranking.position_of(item) is not None), None)

    def when_awake(self, item: int) -> tuple[str, float] | None:
        """An item's tab and priority, as they would be if it were not snoozed."""
        if (key := self.tab_of(item)) is None:
            return None
        ranking = self.rankings[key]
        state, attributes = ranking.rows([ranking.position_of(item)])
        tab = next(tab for tab in self.queue.tabs if tab.holds(state).all())
        return tab.key, float(points_of(state, attributes, tab.terms or ranking.terms).sum())

    def remarks(self, item: int, tab: str) -> list[str]:
        remarks = [f"{claim.actor} is on it"] if (claim := self.claims.get(item)) else []
        if snooze := self.snoozes.get(item):
            until = f"Snoozed until {timezone.localtime(snooze.ends_at):%a %d %b, %H:%M}"
            remarks.append(until if tab == SNOOZED else "Back early from a snooze: it got worse")
        return remarks

    @cached_property
    def facets(self) -> dict[str, list[str]]:
        return filtering.facets(self.rankings[SNOOZED].unranked_attributes, attribute_names(self.queue.name))


def open_items(
    queue: Queue, facts: Facts, at: float, context: Any, probability: pd.Series, usual_rate: float, settings: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The state and the attributes from which any rules can rank them. The board and the replay both start here."""
    items = queue.schema.open_at(facts, at)
    rows, attributes = facts.rows(items), facts.attributes_at(at, items)
    own = probability.to_numpy()[rows] if probability.index.is_(facts.items.index) else probability.reindex(items)
    state = queue.state(facts, at, attributes, settings, context).assign(
        reference=facts.items["reference"].take(rows).set_axis(items), probability=own, usual_rate=usual_rate
    )
    return state, attributes.assign(**{name: state[name] for name in queue.schema.changing_text})


def stand(
    queue: Queue,
    facts: Facts,
    at: float,
    context: Any,
    version: ModelVersion | None,
    scores: Scores,
    terms: Sequence[Term],
) -> Standing:
    usual_rate = version.parameters["usual_rate"] if version else np.nan
    settings = queue.settings_model.current()
    state, attributes = open_items(queue, facts, at, context, scores.probability, usual_rate, settings)
    standing, moment = Standing(queue, at, version, facts, context, scores.explain), datetime.fromtimestamp(at, UTC)
    in_force = {"queue": queue.name, "at__lte": moment, "ends_at__gt": moment}
    moves = list(Move.objects.filter(**in_force).select_related("actor").defer("seen"))
    for action in Action.objects.filter(**in_force).select_related("actor"):
        {TAKE.key: standing.claims, SNOOZE.key: standing.snoozes}[action.kind][action.item] = action

    held: dict[str, Any] = {tab.key: tab.holds(state).to_numpy() for tab in queue.tabs}
    own_terms = {tab.key: tab.terms or terms for tab in queue.tabs} | {SNOOZED: terms}
    asleep: Any = np.zeros(len(state), dtype=bool)
    for key in held if standing.snoozes else []:
        snoozes = {item: action.priority for item, action in standing.snoozes.items() if action.tab == key}
        rows = np.flatnonzero(held[key] & state.index.isin(list(snoozes)))
        priority = points_of(state.take(rows), attributes.take(rows), own_terms[key]).sum(axis=1)
        asleep[rows] = priority < np.array([snoozes[item] for item in state.index[rows]], float) + POINTS_THAT_WAKE
    first, *others = ((key, rows & ~asleep) for key, rows in held.items())

    for key, rows in [first, (SNOOZED, asleep), *others]:
        own_moves = [move for move in moves if move.tab == key]
        placements = [Placement(m.item, m.side == Move.Side.ABOVE, m.ahead_of, m.behind) for m in own_moves]
        ranking = standing.rankings[key] = rank(state, attributes, own_terms[key], placements, among=rows)
        standing.moves.update({move.item: move for move in own_moves if ranking.position_of(move.item) is not None})
    return standing
