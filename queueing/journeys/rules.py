"""The signals that tickets and leads have in common."""

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.odds import even_at
from queueing.engine import wording
from queueing.engine.ranking.priority import Signal

DAYS_FOR_HALF = 2


def chance(title: str, noun: str) -> Signal:
    return Signal(
        title,
        "The model's probability, rescaled so that the usual one is a half",
        lambda items: even_at(items.probability, items.usual_rate),
        lambda item: wording.against_usual(item.probability / item.usual_rate, noun),
    )


def _rise(items: Columns) -> Floats:
    now = even_at(items.probability, items.usual_rate)
    a_day_ago = even_at(items.earlier_probability, items.usual_rate)
    return np.maximum(now - a_day_ago, 0)


RISING = Signal(
    "Rising",
    "How far that rescaled probability has risen in a day",
    _rise,
    lambda item: f"Up from {wording.chance(item.earlier_probability)} in a day",
)
SILENCE = Signal(
    "Silence",
    "The time since its last event: a half at two days, and nearing 1",
    lambda items: items.silence / (items.silence + DAYS_FOR_HALF * items.day),
    lambda item: f"Nothing for {wording.worked(item.silence, item)}",
)
NEW = Signal(
    "New",
    "1 when it arrives, a half after two days, and nearing 0",
    lambda items: DAYS_FOR_HALF * items.day / (items.age + DAYS_FOR_HALF * items.day),
    lambda item: f"Came in {wording.worked(item.age, item)} ago",
)
