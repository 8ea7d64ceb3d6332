"""The signals that tickets and leads have in common."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats
from core.columns import Columns, NamedRow
from core.odds import even_at
from queueing.engine import wording
from queueing.engine.ranking.factors import FACT, Factors
from queueing.engine.ranking.priority import Cause, Signal
from queueing.engine.ranking.reasons import on_the_row
from queueing.journeys.ml import explaining

DAYS_FOR_HALF = 2


def chance(title: str, noun: str, of_what: str) -> Signal:
    return Signal(
        title,
        f"Goes up with its chance of {of_what}. The usual {noun} gets half the weight",
        lambda items: even_at(items.probability, items.usual_rate),
        lambda item: wording.against_usual(item.probability / item.usual_rate, noun),
        reason=on_the_row,
        causes=_causes,
    )


def _causes(item: NamedRow, factors: Factors) -> Iterator[Cause]:
    for words, log_odds, kind, feature in factors:
        # A model counts a new assignee among the updates, and people do not.
        if item.reassignments and feature.startswith("updates/"):
            continue
        if kind == FACT:
            yield words, log_odds
        # With no update at all, its silence is its age, which the row shows.
        elif kind == explaining.SILENCE and item.updates:
            yield _silence_words(item), log_odds


def _silence_words(item: NamedRow) -> str:
    length = wording.worked(item.silence, item)
    return f"No update for {length}" if item.silence >= item.day else f"Last update {length} ago"


def _long_silence(item: NamedRow) -> str:
    return _silence_words(item) if item.silence >= DAYS_FOR_HALF * item.day else ""


def _rise(items: Columns) -> Floats:
    now = even_at(items.probability, items.usual_rate)
    a_day_ago = even_at(items.earlier_probability, items.usual_rate)
    return np.maximum(now - a_day_ago, 0)


RISING = Signal(
    "Rising",
    "Goes up when its chance has risen since this time yesterday",
    _rise,
    lambda item: f"Up from {wording.chance(item.earlier_probability)} in a day",
    reason=on_the_row,
)
SILENCE = Signal(
    "Silence",
    "Goes up while nothing happens to it. Two quiet days get half the weight",
    lambda items: items.silence / (items.silence + DAYS_FOR_HALF * items.day),
    _silence_words,
    reason=_long_silence,
)
NEW = Signal(
    "New",
    "Gets the full weight when it comes in, and fades to half in two days",
    lambda items: DAYS_FOR_HALF * items.day / (items.age + DAYS_FOR_HALF * items.day),
    lambda item: f"Came in {wording.worked(item.age, item)} ago",
    reason=on_the_row,
)
