"""Deciding which of a log's attributes a model may read, and how."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.clock import by_the_clock
from queueing.journeys.ml.features import Inputs, is_ordered
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.snapshots import Snapshots
from scoring.ml.attributes.leaks import AT_THE_START, Cases, find_leaks
from scoring.ml.attributes.screening import screen

SHARE_WITH_HISTORY = 0.2
SHARE_THAT_CHANGES = 0.01
MOST_KINDS = 25
LEAST_OF_A_KIND = 30
UNCONFIRMED = (
    "With no history of changes, it may hold its final value. Mark it as known at the start if it never changes."
)


def cases(attributes: pd.DataFrame, at: Floats, outcome: Floats, took: Floats, zone: str) -> Cases:
    nothing = np.zeros(len(at))
    return Cases(attributes, nothing, by_the_clock(at, zone), outcome, took, nothing, np.isnan(took), nothing + np.nan)


def plan(
    history: EventHistory, snapshots: Snapshots, outcome: Flags, took: Floats, said: Mapping[str, str], zone: str
) -> tuple[Inputs, dict[str, Any]]:
    """The tests see one snapshot of each item, or its own values would seem to predict its other snapshots."""
    last_steps = history.last_steps()
    final = [name for name in history.names if history.arrives_final(name)]
    changing = [
        name
        for name in history.names
        if np.mean(history.trail(name, from_arrival=name not in final).changes[last_steps] > 0) >= SHARE_THAT_CHANGES
    ]

    def values(rows: np.ndarray, at: Floats) -> pd.DataFrame:
        steps = history.steps_at(rows, at)
        return pd.DataFrame(
            {name: history.trail(name, from_arrival=name not in final).at(steps).categorical for name in history.names},
            index=range(len(rows)),
        )

    # An item with no snapshot, such as one that is still open, is taken as it was when it opened.
    at, known = history.opened.copy(), np.full(len(history.opened), np.nan)
    seen, first = np.unique(snapshots.rows, return_index=True)
    at[seen], known[seen] = snapshots.at[first], outcome[first]
    leaks = find_leaks(cases(values(np.arange(len(at)), at), at, known, took, zone), said, dated=changing)
    # One row is no history, even if it is an event.
    has_history = (
        np.mean(history.times[last_steps] > history.times[np.minimum(history.arrivals + 1, last_steps)])
        >= SHARE_WITH_HISTORY
    )
    unconfirmed = (
        [] if has_history else [name for name in history.names if said.get(name) != AT_THE_START and name not in leaks]
    )

    last = np.append(first[1:], len(outcome)) - 1
    sorted_out = screen(values(seen, snapshots.at[last]).drop(columns=[*leaks, *unconfirmed]), outcome[last])
    changing = [name for name in changing if name in sorted_out.numbers + sorted_out.categories]
    counts = np.bincount(history.kinds.given + 1, minlength=1)[1:]
    kinds = [
        history.kinds.vocabulary.values[code]
        for code in np.argsort(-counts, kind="stable")[:MOST_KINDS]
        if counts[code] >= LEAST_OF_A_KIND
    ]
    ordered = [name for name in changing if is_ordered(history.trail(name))]
    chosen = Inputs(zone, sorted_out.numbers, sorted_out.times, sorted_out.categories, changing, ordered, final, kinds)
    used = sorted([*chosen.numbers, *chosen.times, *chosen.categories])
    return chosen, {
        "leaks": leaks,
        "left_out": sorted_out.left_out | dict.fromkeys(unconfirmed, UNCONFIRMED),
        "used": used,
    }
