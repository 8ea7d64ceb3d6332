"""Deciding which of a log's attributes a model may read, and how."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.clock import by_the_clock
from queueing.engine.ranking.facts import Facts
from queueing.journeys.ml.features import Inputs, is_ordered
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.snapshots import Snapshots
from scoring.ml.attributes.contact_details import contact_details
from scoring.ml.attributes.leaks import AT_THE_START, Cases, find_leaks
from scoring.ml.attributes.screening import AttributeFigures, screen

SHARE_WITH_HISTORY = 0.2
SHARE_THAT_CHANGES = 0.01
MOST_KINDS = 25
LEAST_OF_A_KIND = 30
UNCONFIRMED = (
    "With no history of changes, it may hold its final value. "
    "Mark it as known at the start if it never changes."
)


def cases(attributes: pd.DataFrame, at: Floats, outcome: Floats, took: Floats, zone: str) -> Cases:
    """These items have no deadlines, and their sources are not told apart."""
    return Cases(
        attributes,
        source=np.zeros(len(at)),
        scored_at=by_the_clock(at, zone),
        outcome=outcome,
        took=took,
        allowed=np.zeros(len(at)),
        is_open=np.isnan(took),
        overdue_by=np.full(len(at), np.nan),
    )


def choose_inputs(
    history: EventHistory,
    snapshots: Snapshots,
    outcome: Flags,
    took: Floats,
    said: Mapping[str, str],
    kept_out: Mapping[str, str],
    zone: str,
) -> tuple[Inputs, AttributeFigures]:
    """The tests see one snapshot of each item, or its values would seem to predict its others."""
    kept_out = {**_contact_details(history.facts, said), **kept_out}
    names = [name for name in history.names if name not in kept_out]
    final = [name for name in names if history.arrives_final(name)]
    trails = {name: history.trail(name, from_arrival=name not in final) for name in names}
    last_steps = history.last_steps()
    changing = []
    for name, trail in trails.items():
        if np.mean(trail.changes[last_steps] > 0) >= SHARE_THAT_CHANGES:
            changing.append(name)

    def values(rows: Integers, at: Floats) -> pd.DataFrame:
        steps = history.steps_at(rows, at)
        columns = {name: trail.at(steps).categorical for name, trail in trails.items()}
        return pd.DataFrame(columns, index=range(len(rows)))

    # An item with no snapshot, such as one that is still open, is taken as it was when it opened.
    seen, first = np.unique(snapshots.rows, return_index=True)
    at = history.opened.copy()
    at[seen] = snapshots.at[first]
    known = np.full(len(at), np.nan)
    known[seen] = outcome[first]
    at_first = cases(values(np.arange(len(at)), at), at, known, took, zone)
    leaks = find_leaks(at_first, said, dated=changing)

    unconfirmed = []
    if not _records_changes(history):
        unconfirmed = [
            name for name in trails if said.get(name) != AT_THE_START and name not in leaks
        ]
    last = np.append(first[1:], len(outcome)) - 1
    at_last = values(seen, snapshots.at[last]).drop(columns=[*leaks, *unconfirmed])
    screening = screen(at_last, outcome[last]).without(unconfirmed, UNCONFIRMED)

    changing = [name for name in changing if name in screening.numbers + screening.categories]
    inputs = Inputs(
        zone,
        screening.numbers,
        screening.times,
        screening.categories,
        changing,
        ordered=[name for name in changing if is_ordered(history.trail(name))],
        final=final,
        kinds=_common_kinds(history),
        in_working_time=not history.facts.timekeeping.calendar.is_always_open,
    )
    return inputs, screening.figures(leaks, kept_out)


def _contact_details(facts: Facts, said: Mapping[str, str]) -> dict[str, str]:
    """The assignee is no attribute, so it is read even where staff go by their addresses."""
    return contact_details(facts.latest_attributes().frame, said)


def _records_changes(history: EventHistory) -> bool:
    """One row for an item is no history, even if it is an event."""
    last_steps = history.last_steps()
    first_events = np.minimum(history.arrivals + 1, last_steps)
    has_later_events = history.times[last_steps] > history.times[first_events]
    return bool(has_later_events.mean() >= SHARE_WITH_HISTORY)


def _common_kinds(history: EventHistory) -> list[str]:
    counts = np.bincount(history.kinds.given + 1, minlength=1)[1:]
    commonest = np.argsort(-counts, kind="stable")[:MOST_KINDS]
    kinds = history.kinds.vocabulary.values
    return [kinds[code] for code in commonest if counts[code] >= LEAST_OF_A_KIND]
