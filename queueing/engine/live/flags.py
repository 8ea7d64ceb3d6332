"""Keeping the first time that each item was pointed out, by which Results judges the board."""

from datetime import UTC, datetime

import numpy as np

from core.arrays import Integers
from queueing.engine.definition import QueueDefinition
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Flag
from queueing.engine.teams.scope import Scope, each_team


def note(queue: QueueDefinition, items: list[int], at: float) -> None:
    moment = datetime.fromtimestamp(at, UTC)
    found = [Flag(queue=queue.name, item=item, at=moment) for item in items]
    Flag.objects.bulk_create(found, ignore_conflicts=True)


def note_board(snapshot: Snapshot) -> int:
    """Notes which items the board points out while there is still time to save them."""
    flagged = _pointed_out(snapshot, each_team(snapshot.queue))
    note(snapshot.queue, flagged.tolist(), snapshot.known_at)
    return len(flagged)


def note_items(snapshot: Snapshot, keys: list[int]) -> None:
    """The same for a few items, without looking through the lists of teams that have none."""
    flagged = _pointed_out(snapshot, snapshot.teams_with(keys))
    note(snapshot.queue, flagged[np.isin(flagged, keys)].tolist(), snapshot.known_at)


def _pointed_out(snapshot: Snapshot, teams: list[Scope]) -> Integers:
    """Each team works from the top of its own list."""
    lists = [snapshot.whole.main, *(snapshot.within(team).main for team in teams)]
    settings = snapshot.method.settings
    return np.unique(np.concatenate([snapshot.queue.flagged(one, settings) for one in lists]))
