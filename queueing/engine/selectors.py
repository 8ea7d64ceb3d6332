"""Reading a queue: how it stands now, or how it stood at any moment."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
import pandas as pd

from intake import revisions
from queueing.engine.facts import Factors, Facts, Scores
from queueing.engine.models import Move, Rule
from queueing.engine.placement import Placement
from queueing.engine.queue import Queue
from queueing.engine.ranking import Ranking, Term, rank
from scoring.registry.models import ModelVersion
from scoring.registry.selectors import published, published_id

# With nothing written, a live ranking is reused for this many seconds before time alone re-ranks it.
FRESH_FOR = 15


@dataclass(frozen=True)
class Standing:
    """A whole queue at one moment."""

    at: float
    version: ModelVersion | None
    rankings: dict[str, Ranking]
    """By tab."""
    moves: dict[int, Move]
    """Each item's latest move that is in force."""
    explain: Callable[[pd.Index], list[Factors]]

    def tab_of(self, item: int) -> str | None:
        return next((key for key, ranking in self.rankings.items() if item in ranking.state.index), None)


_ranking_live = threading.Lock()


def stamp(queue: Queue) -> str:
    """Changes whenever the live board may have."""
    return f"{queue.name}-{revisions.current(queue.name)}-{published_id(queue)}-{time.time() // FRESH_FOR:.0f}"


def live(queue: Queue) -> Standing:
    """By the scores that were last written back."""
    current = stamp(queue)
    # Everyone with the board open asks at about the same time. One of them ranks, and the rest share it.
    with _ranking_live:
        return _live(queue, current)


def past(queue: Queue, moments: Sequence[float]) -> Iterator[Standing]:
    """By the facts and moves dated up to each moment, the published model and today's rules."""
    facts, version = queue.history.facts(), published(queue)
    unscored = Scores(pd.Series(dtype=float), explain=lambda items: [[] for _ in items])
    scores = queue.score(facts, version.parameters, moments) if version else [unscored] * len(moments)
    for at, scores_then in zip(moments, scores, strict=True):
        yield _standing(queue, facts, at, version, scores_then)


def past_moment(queue: Queue, at: float) -> Standing:
    """Remembered, so that searching and paging through a past day don't score it again."""
    return _past_moment(queue, at, revisions.current(queue.name), published_id(queue))


def forget() -> None:
    _live.cache_clear()
    _past_moment.cache_clear()


def name_of(queue: Queue, item: int) -> str:
    return f"{queue.noun.capitalize()} {queue.schema.items.values_list('reference', flat=True).get(pk=item)}"


def term_of(queue: Queue, rule: Rule) -> Term:
    tests = [condition.test for condition in rule.conditions.all()]
    return Term(rule.name, rule.weight, queue.signals[rule.signal] if rule.signal else None, tests)


@lru_cache(maxsize=4)
def _past_moment(queue: Queue, at: float, revision: int, version_id: int | None) -> Standing:
    return next(past(queue, [at]))


@lru_cache(maxsize=8)
def _live(queue: Queue, stamp: str) -> Standing:
    def stored_factors(items: pd.Index) -> list[Factors]:
        factors = dict(queue.schema.items.filter(pk__in=items.tolist()).values_list("pk", "factors"))
        return [factors[item] or [] for item in items]

    facts = queue.recent.facts()
    return _standing(queue, facts, time.time(), published(queue), Scores(facts.items["probability"], stored_factors))


def _standing(queue: Queue, facts: Facts, at: float, version: ModelVersion | None, scores: Scores) -> Standing:
    items = queue.schema.open_at(facts, at)
    state = queue.state(facts, at, items, queue.settings_model.current()).assign(
        reference=facts.items.loc[items, "reference"],
        probability=scores.probability.reindex(items),
        usual_rate=version.parameters["usual_rate"] if version else np.nan,
    )
    attributes = facts.attributes_at(at, items).join(state[queue.schema.changing_text])
    rules = Rule.objects.filter(queue=queue.name, enabled=True).prefetch_related("conditions")
    terms = [term_of(queue, rule) for rule in rules]
    moment = datetime.fromtimestamp(at, UTC)
    moves = (
        Move.objects.filter(queue=queue.name, at__lte=moment, ends_at__gt=moment).select_related("actor").defer("seen")
    )

    rankings: dict[str, Ranking] = {}
    latest_moves: dict[int, Move] = {}
    for tab in queue.tabs:
        held = tab.holds(state)
        own_moves = [move for move in moves if move.tab == tab.key and held.get(move.item, False)]
        placements = [
            Placement(move.item, move.side == Move.Side.ABOVE, move.ahead_of, move.behind) for move in own_moves
        ]
        rankings[tab.key] = rank(state[held], attributes[held], tab.terms or terms, placements)
        latest_moves |= {move.item: move for move in own_moves}
    return Standing(at, version, rankings, latest_moves, scores.explain)
