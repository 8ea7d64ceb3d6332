"""Keeping the first time that each item was pointed out, by which Results judges the board."""

from datetime import UTC, datetime

import numpy as np

from queueing.engine.definition import QueueDefinition
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Flag


def note(queue: QueueDefinition, items: list[int], at: float) -> None:
    moment = datetime.fromtimestamp(at, UTC)
    found = [Flag(queue=queue.name, item=item, at=moment) for item in items]
    Flag.objects.bulk_create(found, ignore_conflicts=True)


def note_board(snapshot: Snapshot, among: list[int] | None = None) -> int:
    """Notes which items the board points out while there is still time to save them."""
    flagged = snapshot.queue.flagged(snapshot.main, snapshot.method.settings)
    if among is not None:
        flagged = flagged[np.isin(flagged, among)]
    note(snapshot.queue, flagged.tolist(), snapshot.known_at)
    return len(flagged)
