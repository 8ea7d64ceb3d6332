"""One item's score over its life, laid out for a small drawing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from core.arrays import Floats
from core.units import MINUTE
from queueing.engine import wording
from queueing.journeys.ml.history import EventHistory

WIDTH = 340
HEIGHT = 80
EVEN_MOMENTS = 40
MOST_EVENTS = 40


@dataclass(frozen=True)
class Mark:
    x: str
    y: str
    at: datetime
    words: str


@dataclass(frozen=True)
class Course:
    points: str
    marks: list[Mark]
    top: str
    began: datetime
    summary: str


def course(history: EventHistory, until: float, probability: Callable[[Floats], Floats]) -> Course:
    start = history.opened[0]
    steps = np.flatnonzero(history.times <= until)[1:][-MOST_EVENTS:]
    events = history.times[steps]
    # A moment before each event too, so that what it changed shows as a step.
    moments = np.concatenate([np.linspace(start, until, EVEN_MOMENTS), events, events - 1])
    moments = np.unique(moments.clip(start, until))
    chances = probability(moments)
    across = [f"{x:.1f}" for x in WIDTH * (moments - start) / max(until - start, MINUTE)]
    down = [f"{y:.1f}" for y in HEIGHT * (1 - chances / chances.max())]

    kinds = np.array(history.facts.events["kind"].tolist(), dtype=object)
    marks = []
    places = np.searchsorted(moments, events)
    for place, kind in zip(places, history.of_events(kinds, None)[steps], strict=True):
        words = f"{kind or 'Updated'}: {wording.chance(chances[place])}"
        at = datetime.fromtimestamp(moments[place], UTC)
        marks.append(Mark(across[place], down[place], at, words))
    return Course(
        points=" ".join(f"{x},{y}" for x, y in zip(across, down, strict=True)),
        marks=marks,
        top=wording.chance(chances.max()),
        began=datetime.fromtimestamp(start, UTC),
        summary=f"From {wording.chance(chances[0])} to {wording.chance(chances[-1])}",
    )
