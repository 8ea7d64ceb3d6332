"""An item as it stood at a moment: its values, how they had changed, and what had happened to it.

Nothing dated after the moment is looked at, so one function serves training, live scoring and the
past.
"""

import re
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Integers
from core.clock import by_the_clock, hour_of, weekday_of
from core.columns import Array
from core.text import BLANK, Text, Vocabulary
from core.units import DAY, HOUR
from queueing.engine.worktime.calendars import ROUND_THE_CLOCK
from queueing.journeys.ml.history import EventHistory, Trail

LEVELS = {"lowest": 0, "trivial": 0, "low": 1, "minor": 1, "medium": 2, "moderate": 2, "normal": 2}
LEVELS |= {"high": 3, "major": 3, "highest": 4, "critical": 4, "urgent": 4, "blocker": 5}
LEVEL_NUMBER = re.compile(r"(?:p|s|sev|severity|level)?[ -]?(\d+(?:\.\d+)?)(?:\D.*)?")
ORDERED_SHARE = 0.9


@dataclass(frozen=True)
class Inputs:
    """Which attributes and kinds of event a model reads, and how."""

    zone: str
    numbers: list[str]
    times: list[str]
    categories: list[str]
    changing: list[str]
    ordered: list[str]
    """Those whose values have a direction, as severities do."""
    final: list[str]
    """Those that items arrived with in their final state. Only their events are believed."""
    kinds: list[str]
    in_working_time: bool = False
    """Whether it learned with a calendar. One that did not goes on counting every hour."""


def features(history: EventHistory, rows: Integers, at: Floats, inputs: Inputs) -> dict[str, Array]:
    """Each is named `topic/detail`."""
    steps = history.steps_at(rows, at)
    opened = history.opened[rows]
    opened_by_the_clock = by_the_clock(opened, inputs.zone)
    # The queue's own calendar, since a target's would give away a later change of priority.
    calendar = history.facts.timekeeping.calendar if inputs.in_working_time else ROUND_THE_CLOCK
    columns: dict[str, Array] = {
        "age/log hours": _log_hours(calendar.between(opened, at)),
        "silence/log hours": _log_hours(calendar.between(history.times[steps], at)),
        "updates/so far": np.log1p(steps - history.arrivals[rows]),
        "updates/in the last day": np.log1p(steps - history.steps_at(rows, at - DAY)),
        "opened/time of day": Text.of_numbers(hour_of(opened_by_the_clock) // 4, limit=6),
        "opened/weekday": Text.of_numbers(weekday_of(opened_by_the_clock), limit=7),
    }
    if inputs.kinds:
        columns["last event/"] = history.kinds.at(steps)
    for kind in inputs.kinds:
        columns[f"event/{kind}"] = _log_count_of_kind(history, kind, rows, steps)

    def trail(name: str) -> Trail:
        return history.trail(name, from_arrival=name not in inputs.final)

    for name in inputs.numbers:
        columns[f"attribute/{name}"] = trail(name).at(steps).numbers
    for name in inputs.times:
        ahead = trail(name).at(steps).times - by_the_clock(at, inputs.zone)
        columns[f"time/{name}"] = np.arcsinh(ahead / HOUR)
    for name in inputs.categories:
        columns[f"attribute/{name}"] = trail(name).at(steps)
    for name in inputs.changing:
        columns[f"changes/{name}"] = np.log1p(trail(name).changes[steps])
        if name in inputs.ordered:
            columns[f"direction/{name}"] = _direction(trail(name), steps)
    return columns


def last_days(
    history: EventHistory, rows: Integers, at: Floats, inputs: Inputs
) -> dict[str, Array]:
    """For the feature of each kind of event, the day of the latest one. No model reads them."""
    steps = history.steps_at(rows, at)
    kinds = history.kinds
    names = [kind for kind in inputs.kinds if kind in kinds.vocabulary.code_of]
    times = np.empty((len(names), len(rows)))
    for place, kind in enumerate(names):
        is_of_the_kind = kinds.given == kinds.vocabulary.code_of[kind]
        times[place] = history.last_time(is_of_the_kind, rows, steps)
    days = by_the_clock(times.ravel(), inputs.zone).reshape(times.shape) // DAY
    return {f"event/{kind}": row for kind, row in zip(names, days, strict=True)}


def is_ordered(trail: Trail) -> bool:
    levels = _levels(trail.vocabulary)[trail.current[trail.current != BLANK]]
    return bool(np.isfinite(levels).mean() >= ORDERED_SHARE)


def _log_hours(seconds: Floats) -> Floats:
    return np.log1p(np.maximum(seconds, 0) / HOUR)


def _log_count_of_kind(history: EventHistory, kind: str, rows: Integers, steps: Integers) -> Floats:
    code = history.kinds.vocabulary.code_of.get(kind)
    if code is None:
        return np.zeros(len(rows))
    return np.log1p(history.so_far(history.kinds.given == code, rows, steps))


def _direction(trail: Trail, steps: Integers) -> Floats:
    levels = _levels(trail.vocabulary)
    rise = levels[trail.current[steps]] - levels[trail.first[steps]]
    return np.where(np.isnan(rise), 0, np.sign(rise))


def _levels(vocabulary: Vocabulary) -> Floats:
    """Where each value stands on its scale, such as 2 for "2 - Medium" or for "P2".

    The last is for a blank.
    """
    return np.array([*map(_level, vocabulary.values), np.nan])


def _level(value: str) -> float:
    found = LEVEL_NUMBER.fullmatch(value)
    return float(found[1]) if found else LEVELS.get(value, np.nan)
