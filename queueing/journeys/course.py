"""One item's score over its life, laid out for a small drawing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from core.arrays import Floats
from core.units import MINUTE
from queueing.engine import wording
from queueing.journeys.ml.features import Story

WIDTH, HEIGHT = 340, 80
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


def course(story: Story, until: float, probability: Callable[[Floats], Floats]) -> Course:
    start, steps = story.opened[0], np.flatnonzero(story.times <= until)[1:][-MOST_EVENTS:]
    events = story.times[steps]
    # A moment before each event too, so that what it changed shows as a step.
    moments = np.unique(
        np.concatenate([np.linspace(start, until, EVEN_MOMENTS), events, events - 1]).clip(start, until)
    )
    chances = probability(moments)
    x, y = WIDTH * (moments - start) / max(until - start, MINUTE), HEIGHT * (1 - chances / chances.max())
    kinds = story.of_events(story.facts.events["kind"].fillna("Updated").to_numpy(object), "")[steps]
    marks = [
        Mark(
            f"{x[place]:.1f}",
            f"{y[place]:.1f}",
            datetime.fromtimestamp(moments[place], UTC),
            f"{kind}: {wording.chance(chances[place])}",
        )
        for place, kind in zip(np.searchsorted(moments, events), kinds, strict=True)
    ]
    return Course(
        points=" ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x, y, strict=True)),
        marks=marks,
        top=wording.chance(chances.max()),
        began=datetime.fromtimestamp(start, UTC),
        summary=f"From {wording.chance(chances[0])} to {wording.chance(chances[-1])}",
    )
