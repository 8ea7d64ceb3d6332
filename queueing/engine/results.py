"""Whether it helped: the rate by week, what became of flagged items, and how people's moves turned out."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from django.conf import settings
from django.db.models import Min

from intake import frames
from queueing.engine import wording
from queueing.engine.actions import DISAGREE, NOTE, SNOOZE, UNDO
from queueing.engine.models import Action, Flag, Move
from queueing.engine.queue import Queue
from queueing.engine.standing import Standing
from scoring.ml.arrays import DAY, local_times

WEEKS = 26
LEAST_MOVES = 10
PASSED_IN_EXPORT = 20
SURE = 1.96


def flag(queue: Queue, standing: Standing) -> int:
    """Notes which items are at the top of the board while there is still time to save them."""
    ranking = standing.rankings[queue.tabs[0].key]
    top = queue.flagged(ranking.state, queue.settings_model.current())
    moment = datetime.fromtimestamp(standing.at, UTC)
    Flag.objects.bulk_create([Flag(queue=queue.name, item=item, at=moment) for item in top], ignore_conflicts=True)
    return len(top)


@dataclass(frozen=True)
class Fates:
    since: datetime
    warning: str
    """The median time from the flag to the outcome, for the positives."""
    flagged_in_time: int
    missed: int
    rescued: int
    false_alarms: int


@dataclass(frozen=True)
class MovesJudged:
    count: int
    moved_rate: float
    passed_rate: float
    is_clear: bool


class Results:
    def __init__(self, queue: Queue) -> None:
        self.queue, self.until = queue, queue.record_ends(time.time())
        self._facts = queue.facts_since(self.until - WEEKS * 7 * DAY)
        self._outcomes = queue.outcomes(self._facts.items, self.until)

    @cached_property
    def weeks(self) -> pd.DataFrame:
        """By the Monday of each week: `count`, and each of the queue's rates."""
        judged = self.queue.rates(self._facts, self.until)
        judged = judged[judged["at"] > judged["at"].max() - WEEKS * 7 * DAY]
        mondays = local_times(judged.pop("at").to_numpy(), settings.TIME_ZONE).to_period("W").start_time.date
        by_week = judged.groupby(mondays)
        return by_week.mean().assign(count=by_week.size()).tail(WEEKS)

    @cached_property
    def fates(self) -> Fates | None:
        """Of the items that have come in since flags were first kept, and whose outcome is known."""
        flags = Flag.objects.filter(queue=self.queue.name)
        if (since := flags.aggregate(first=Min("at"))["first"]) is None:
            return None
        since = max(since, datetime.fromtimestamp(max(self.until - WEEKS * 7 * DAY, 0), UTC))
        opened = self._facts.items[self.queue.schema.opened][self._outcomes.index]
        outcome = self._outcomes[opened >= since.timestamp()] > 0
        flagged_at = (
            frames.read(flags.filter(at__gte=since), ["item", "at"]).set_index("item")["at"].reindex(outcome.index)
        )
        flagged = flagged_at.notna()
        warning = (self._facts.items[self.queue.decided][outcome.index] - flagged_at)[outcome].median()
        actions = Action.objects.filter(queue=self.queue.name, at__gte=since, undone_by=None)
        helping = (
            actions.exclude(kind__in=[SNOOZE.key, NOTE.key, UNDO])
            .exclude(column__in=[*self.queue.schema.endings, *self.queue.schema.marks])
            .exclude(kind=DISAGREE.key)
        )
        moved_up = self._moves_up.filter(at__gte=since)
        helped = outcome.index.isin([*helping.values_list("item", flat=True), *moved_up.values_list("item", flat=True)])
        counts = (outcome & flagged, outcome & ~flagged, ~outcome & flagged & helped, ~outcome & flagged & ~helped)
        return Fates(since, wording.duration(warning) if warning > 0 else "", *(int(own.sum()) for own in counts))

    @cached_property
    def moves(self) -> MovesJudged | None:
        """Each item that was moved up counts once, against the mean of those that it passed."""
        pairs = {}
        for item, passed in self._moves_up.values_list("item", "ahead_of"):
            pairs[item] = self._outcomes.get(item, np.nan), self._outcomes.reindex(passed).mean()
        judged = pd.DataFrame(list(pairs.values()), columns=["moved", "passed"], dtype=float).dropna()
        if judged.empty:
            return None
        gap = judged["moved"] - judged["passed"]
        is_clear = len(gap) >= LEAST_MOVES and abs(gap.mean()) > SURE * gap.sem()
        return MovesJudged(len(gap), judged["moved"].mean(), judged["passed"].mean(), bool(is_clear))

    def training_pairs(self) -> Iterator[dict[str, Any]]:
        """For each move that was not undone, which item the person put first, and which they put after it."""
        for move in Move.objects.filter(queue=self.queue.name, undone_by=None).select_related("actor").iterator():
            shown = {row["reference"]: row for row in move.seen.get("rows", [])}
            is_up = move.side == Move.Side.ABOVE
            others = (move.ahead_of if is_up else move.behind)[:PASSED_IN_EXPORT]
            references = dict(
                self.queue.schema.items.filter(pk__in=[move.item, *others]).values_list("pk", "reference")
            )
            for other in others:
                row = {"move": move.pk, "at": move.at, "by": move.actor, "model_version": move.seen.get("version")}
                for place, item in zip(("first", "second"), (move.item, other)[:: 1 if is_up else -1], strict=True):
                    seen = shown.get(references[item], {})
                    row |= {f"{place}_id": references[item], f"{place}_outcome": self._outcomes.get(item)}
                    row |= {f"{place}_{name}": seen.get(name) for name in ("rank", "priority", "probability")}
                yield row

    @property
    def _moves_up(self) -> Any:
        return Move.objects.filter(queue=self.queue.name, side=Move.Side.ABOVE, undone_by=None)
