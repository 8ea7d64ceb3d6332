"""Keeping the first time that each item was pointed out, by which Results judges the board."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from queueing.engine.models import Flag

if TYPE_CHECKING:
    from queueing.engine.live.snapshot import Standing
    from queueing.engine.queue import Queue


def note(queue: "Queue", items: Iterable[int], at: float) -> None:
    moment = datetime.fromtimestamp(at, UTC)
    Flag.objects.bulk_create([Flag(queue=queue.name, item=item, at=moment) for item in items], ignore_conflicts=True)


def note_board(queue: "Queue", standing: "Standing", among: Collection[int] | None = None) -> int:
    """Notes which items the board points out while there is still time to save them."""
    ranking = standing.rankings[queue.tabs[0].key]
    flagged = queue.flagged(ranking.state, queue.settings_model.current())
    if among is not None:
        flagged = flagged.intersection(among)
    note(queue, flagged, standing.at)
    return len(flagged)
