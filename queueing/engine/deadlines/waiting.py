"""The Waiting tab, and what a row says of its hold."""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from core.arrays import Flags
from core.columns import Columns
from core.units import DAY
from queueing.engine import wording
from queueing.engine.actions.acts import HOLD
from queueing.engine.definition import Tab
from queueing.engine.models import Action, done_by
from queueing.engine.ranking.priority import Signal, Term

LONGEST_HELD_FIRST = Term(
    "A point for each day on hold",
    weight=1,
    signal=Signal(
        "On hold",
        "Days since",
        lambda items: items.held_for / DAY,
        lambda item: f"On hold for {wording.duration(item.held_for)}",
    ),
)


def tab(holds: Callable[[Columns], Flags]) -> Tab:
    return Tab("waiting", "Waiting", holds, [LONGEST_HELD_FIRST], hides_when_empty=True)


def reasons(queue: str, state: Columns, at: float) -> dict[int, str]:
    """By item, for the holds that people have begun here."""
    held = state.take(~np.isnan(state.held_since))
    if not len(held):
        return {}
    since = dict(zip(held.keys.tolist(), held.held_since.tolist(), strict=True))
    holds = Action.objects.filter(queue=queue, item__in=since, kind=HOLD.key, undone_by=None)
    found = {}
    for hold in holds.filter(done_by(datetime.fromtimestamp(at, UTC))).select_related("actor"):
        if hold.at.timestamp() >= since[hold.item]:
            found[hold.item] = f"{hold.actor} put it on hold: {hold.value}"
    return found
