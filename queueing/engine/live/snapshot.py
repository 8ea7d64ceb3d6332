"""A whole queue at one moment: its open items, in their tabs and in their order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.utils import timezone

from intake.selectors import attribute_names
from queueing.engine.actions.acts import SNOOZE, TAKE
from queueing.engine.models import Action, Move
from queueing.engine.queue import Queue
from queueing.engine.ranking import filters
from queueing.engine.ranking.facts import Factors, Facts, Scores
from queueing.engine.ranking.moves import Placement
from queueing.engine.ranking.priority import MOST_REASONS, Ranking, Term, points_of, rank
from scoring.registry.models import ModelVersion

SNOOZED = "snoozed"
POINTS_THAT_WAKE = 15
LEAST_FACTOR = 0.1


@dataclass(frozen=True)
class Standing:
    queue: Queue
    at: float
    version: ModelVersion | None
    facts: Facts
    context: Any
    explain: Callable[[pd.Index], list[Factors]]
    state: pd.DataFrame
    """Of every open item, unranked, as are `attributes`."""
    attributes: pd.DataFrame
    rankings: dict[str, Ranking] = field(default_factory=dict)
    """By tab."""
    moves: dict[int, Move] = field(default_factory=dict)
    """Each item's latest move that is in force."""
    claims: dict[int, Action] = field(default_factory=dict)
    snoozes: dict[int, Action] = field(default_factory=dict)
    """With those of the items that have come back early."""
    objections: dict[int, Action] = field(default_factory=dict)

    def reasons(self, tab: str, state: pd.DataFrame) -> list[list[str]]:
        """For some rows of a tab. Where scores follow events, what raised the score most is a reason too."""
        reasons = self.rankings[tab].reasons(state)
        if not self.queue.evolves or self.rankings[tab].terms != self.rankings[SNOOZED].terms:
            return reasons
        raising = ([words for words, part in own[:-1] if part >= LEAST_FACTOR][:2] for own in self.explain(state.index))
        return [
            [first, *factors, *rest][:MOST_REASONS] for (first, *rest), factors in zip(reasons, raising, strict=True)
        ]

    def tab_of(self, item: int) -> str | None:
        return next((key for key, ranking in self.rankings.items() if ranking.position_of(item) is not None), None)

    def when_awake(self, item: int) -> tuple[str, float] | None:
        """An item's tab and priority, as they would be if it were not snoozed."""
        if (key := self.tab_of(item)) is None:
            return None
        ranking = self.rankings[key]
        state, attributes = ranking.rows([ranking.position_of(item)])
        tab = next(tab for tab in self.queue.tabs if tab.holds(state).all())
        return tab.snooze_key, float(points_of(state, attributes, tab.terms or ranking.terms).sum())

    def remarks(self, items: list[int], tab: str) -> list[list[str]]:
        """For each item, what people have done about it."""
        from_the_queue = self.queue.remarks(items, self.at)
        return [self._remarks(item, tab, from_the_queue.get(item)) for item in items]

    def _remarks(self, item: int, tab: str, from_the_queue: str | None) -> list[str]:
        remarks = [f"{claim.actor} is on it"] if (claim := self.claims.get(item)) else []
        if from_the_queue:
            remarks.append(from_the_queue)
        if objection := self.objections.get(item):
            remarks.append(f"{objection.actor} disagrees")
        if snooze := self.snoozes.get(item):
            until = f"Snoozed until {timezone.localtime(snooze.ends_at):%a %d %b, %H:%M}"
            if tab == SNOOZED:
                remarks.append(until)
            elif tab == snooze.tab:
                remarks.append("Back early from a snooze: its priority rose")
            elif tab in (other.key for other in self.queue.tabs if other.is_worse):
                remarks.append("Back early from a snooze: it got worse")
            elif tab == self.queue.tabs[0].key:
                remarks.append("Back early from a snooze")
        return remarks

    @cached_property
    def facets(self) -> dict[str, list[str]]:
        return filters.facets(self.attributes, attribute_names(self.queue.name))


def open_items(
    queue: Queue,
    facts: Facts,
    at: float,
    context: Any,
    scores: Scores,
    parameters: dict[str, Any] | None,
    settings: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The state and the attributes from which any rules can rank them. The board and the replay both start here."""
    items = queue.open_at(facts, at)
    rows, attributes = facts.rows(items), facts.attributes_at(at, items)
    scored = dict.fromkeys(queue.schema.score_names, np.nan) | {
        name: own.to_numpy()[rows] if own.index.is_(facts.items.index) else own.reindex(items)
        for name, own in ({"probability": scores.probability} | scores.others).items()
    }
    state = queue.state(facts, at, attributes, settings, context).assign(
        reference=facts.items["reference"].take(rows).set_axis(items),
        usual_rate=parameters["usual_rate"] if parameters else np.nan,
        **scored,
    )
    attributes = attributes.assign(**{name: state[name] for name in queue.schema.text_names})
    return queue.with_verdicts(state, parameters, settings), attributes


@lru_cache(maxsize=6)
def moves_with(keys_and_ends: tuple[tuple[int, datetime], ...]) -> list[Move]:
    """Remembered, because items change far more often than people move them."""
    keys = [key for key, _ in keys_and_ends]
    return list(Move.objects.filter(pk__among=keys).select_related("actor").defer("seen"))


def stand(
    queue: Queue,
    facts: Facts,
    at: float,
    context: Any,
    version: ModelVersion | None,
    scores: Scores,
    terms: Sequence[Term],
) -> Standing:
    settings = queue.settings_model.current()
    state, attributes = open_items(queue, facts, at, context, scores, version.parameters if version else None, settings)
    standing, moment = (
        Standing(queue, at, version, facts, context, scores.explain, state, attributes),
        datetime.fromtimestamp(at, UTC),
    )
    in_force = {"queue": queue.name, "at__lte": moment, "ends_at__gt": moment}
    moves = moves_with(tuple(Move.objects.filter(**in_force).values_list("pk", "ends_at")))
    for action in Action.objects.filter(**in_force).select_related("actor"):
        {TAKE.key: standing.claims, SNOOZE.key: standing.snoozes}.get(action.kind, standing.objections)[action.item] = (
            action
        )

    held: dict[str, Any] = {tab.key: tab.holds(state).to_numpy() for tab in queue.tabs}
    own_terms = {tab.key: tab.terms or terms for tab in queue.tabs} | {SNOOZED: terms}
    asleep: Any = np.zeros(len(state), dtype=bool)
    for tab in queue.tabs if standing.snoozes else []:
        snoozes = {item: action.priority for item, action in standing.snoozes.items() if action.tab == tab.snooze_key}
        rows = np.flatnonzero(held[tab.key] & state.index.isin(list(snoozes)))
        priority = points_of(state.take(rows), attributes.take(rows), own_terms[tab.key]).sum(axis=1)
        asleep[rows] = priority < np.array([snoozes[item] for item in state.index[rows]], float) + POINTS_THAT_WAKE
    first, *others = ((key, rows & ~asleep) for key, rows in held.items())

    for key, rows in [first, (SNOOZED, asleep), *others]:
        own_moves = [move for move in moves if move.tab == key]
        placements = [Placement(m.item, m.side == Move.Side.ABOVE, m.ahead_of, m.behind) for m in own_moves]
        ranking = standing.rankings[key] = rank(state, attributes, own_terms[key], placements, among=rows)
        standing.moves.update({move.item: move for move in own_moves if ranking.position_of(move.item) is not None})
    return standing
