"""Whether it helped: the rate by week, and how flagged items and moves turned out."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.conf import settings
from django.db.models import Min, Q, QuerySet

from core import bulk
from core.arrays import Integers
from core.caching import cached
from core.clock import local_times
from core.units import DAY
from queueing.engine import wording
from queueing.engine.actions.acts import (
    DISAGREE,
    HAND_OVER,
    HOLD,
    LET_GO,
    NOTE,
    REOPEN,
    RESUME,
    SNOOZE,
    UNASSIGN,
    UNDO,
)
from queueing.engine.live.past import UNSCORED
from queueing.engine.models import Action, Flag, Move
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts
from queueing.engine.teams.scope import Scope
from scoring.ml.judging.estimates import SURE

WEEKS = 26
LEAST_MOVES = 10
PASSED_IN_EXPORT = 20


@dataclass(frozen=True)
class OutcomeCounts:
    since: datetime
    warning: str
    """The median time from the flag to the outcome, for the positives."""
    flagged_in_time: int
    missed: int
    rescued: int
    false_alarms: int

    @property
    def positives(self) -> int:
        return self.flagged_in_time + self.missed


@dataclass(frozen=True)
class MovesJudged:
    count: int
    moved_rate: float
    passed_rate: float
    is_clear: bool


class Results:
    template = "queueing/engine/reports/results.html"

    def __init__(self, queue: Queue, scope: Scope | None = None) -> None:
        self.queue = queue
        self.scope = scope or Scope(queue)
        record_ends = queue.record_ends(time.time())
        self._earliest = record_ends - WEEKS * 7 * DAY
        first_move = Move.objects.filter(queue=queue.name).aggregate(first=Min("at"))["first"]
        since = min(self._earliest, first_move.timestamp()) if first_move else self._earliest
        self._since = since - queue.lookback
        self._facts = queue.live.facts_since(self._since)
        self._until = record_ends if queue.judges_by_silence else time.time()

    def facts_since(self, moment: float) -> Facts:
        """Those that it has read already, if they reach back so far."""
        return self._facts if moment >= self._since else self.queue.live.facts_since(moment)

    @cached
    def weeks(self) -> pd.DataFrame:
        """By the Monday of each week: `count`, and each of the queue's rates."""
        judged = self.queue.rates(self._facts, self._until)
        judged = judged[judged.index.isin(self._own_keys)]
        judged = judged[judged["at"] > judged["at"].max() - WEEKS * 7 * DAY]
        times = local_times(judged.pop("at").to_numpy(), settings.TIME_ZONE)
        by_week = judged.groupby(times.to_period("W").start_time.date)
        return by_week.mean().assign(count=by_week.size()).tail(WEEKS)

    @cached
    def outcome_counts(self) -> OutcomeCounts | None:
        """Of the items that could have been pointed out in time, and whose outcome is known."""
        since = self._watching_since()
        if since is None:
            return None
        outcome = self._outcomes[self._outcomes.index.isin(self._watched(since))] > 0
        flags = bulk.read(Flag.objects.filter(queue=self.queue.name), ["item", "at"])
        flagged_at = flags.set_index("item")["at"].reindex(outcome.index)
        # Items' times are whole seconds. A flag can also come too late,
        # when an export brings old news.
        warning = self._items[self.queue.decided][outcome.index] - np.floor(flagged_at)
        flagged = flagged_at.notna() & ~(outcome & (warning < 0))
        helped = outcome.index.isin(self.helped)
        median_warning = warning[outcome & flagged].median()
        return OutcomeCounts(
            since=since,
            warning=wording.duration(median_warning) if median_warning > 0 else "",
            flagged_in_time=int((outcome & flagged).sum()),
            missed=int((outcome & ~flagged).sum()),
            rescued=int((~outcome & flagged & helped).sum()),
            false_alarms=int((~outcome & flagged & ~helped).sum()),
        )

    @cached
    def moves(self) -> MovesJudged | None:
        """Each item that was moved up counts once, against the mean of those that it passed."""
        pairs = {}
        for item, passed in self._moves_up.values_list("item", "ahead_of"):
            moved_outcome = self._outcomes.get(item, np.nan)
            pairs[item] = (moved_outcome, self._outcomes.reindex(passed).mean())
        judged = pd.DataFrame(list(pairs.values()), columns=["moved", "passed"], dtype=float)
        judged = judged.dropna()
        if judged.empty:
            return None
        gap = judged["moved"] - judged["passed"]
        is_clear = len(gap) >= LEAST_MOVES and abs(gap.mean()) > SURE * gap.sem()
        rates = judged.mean()
        return MovesJudged(len(gap), rates["moved"], rates["passed"], bool(is_clear))

    def training_pairs(self) -> Iterator[dict[str, object]]:
        """For each move that stands, which item the person put first, and which second."""
        standing = Move.objects.filter(queue=self.queue.name, undone_by=None)
        standing = self.queue.only_within(self.scope, standing)
        for move in standing.select_related("actor").iterator():
            is_up = move.side == Move.Side.ABOVE
            passed = self.scope.visible(move.ahead_of if is_up else move.behind)[:PASSED_IN_EXPORT]
            items = self.queue.schema.items.filter(pk__in=[move.item, *passed])
            references = dict(items.values_list("pk", "reference"))
            version = move.seen.get("version")
            about = {"move": move.pk, "at": move.at, "by": move.actor, "model_version": version}
            for other in filter(references.__contains__, passed):
                first = move.item if is_up else other
                second = other if is_up else move.item
                row = about | self._as_seen(move, "first", first, references[first])
                yield row | self._as_seen(move, "second", second, references[second])

    def _as_seen(self, move: Move, place: str, item: int, reference: str) -> dict[str, object]:
        on_the_page = {row["reference"]: row for row in move.seen.get("rows", [])}
        shown = on_the_page.get(reference, {})
        columns: dict[str, object] = {f"{place}_id": reference}
        columns[f"{place}_outcome"] = self._outcomes.get(item)
        for name in ("rank", "priority", "probability"):
            columns[f"{place}_{name}"] = shown.get(name)
        return columns

    @cached
    def _items(self) -> pd.DataFrame:
        return self.queue.as_judged(self._facts, time.time()).frame

    @cached
    def _outcomes(self) -> pd.Series:
        """What people decide on the board is known at once, however old the last export."""
        items = self._items
        endings = self._actions.filter(self._deciding).exclude(kind=REOPEN.key)
        decided_here = endings.values_list("item", flat=True)
        by_hand = self.queue.outcomes_by_hand(items[items.index.isin(decided_here)])
        outcomes = self.queue.outcomes(items, self._until).combine_first(by_hand)
        return outcomes[outcomes.index.isin(self._own_keys)]

    @cached
    def _own_keys(self) -> Integers:
        """All items are judged together, since any team's news shows how far the data reaches."""
        return self._facts.keys[self.scope.covers(self._facts)]

    def _watching_since(self) -> datetime | None:
        first_flag = Flag.objects.filter(queue=self.queue.name).aggregate(first=Min("at"))["first"]
        first_action = self._actions.aggregate(first=Min("at"))["first"]
        if not (first_flag or first_action):
            return None
        began = min(moment for moment in (first_flag, first_action) if moment)
        return max(began, datetime.fromtimestamp(max(self._earliest, 0), UTC))

    def _watched(self, since: datetime) -> Integers:
        """The items that came in later, and those that could still be saved at that moment."""
        queue = self.queue
        facts = self._facts
        just_before = np.floor(since.timestamp()) - 0.5
        context = queue.context(facts, just_before, None)
        in_force = queue.settings_model.current()
        then = queue.open_items(facts, just_before, context, UNSCORED, None, in_force)
        came_later = facts.keys[facts.items[queue.schema.opened] > just_before]
        return np.union1d(came_later, then.keys[queue.can_be_saved(then.state)])

    @cached
    def helped(self) -> list[int]:
        no_help = [
            act.key for act in (SNOOZE, NOTE, DISAGREE, HOLD, RESUME, HAND_OVER, LET_GO, UNASSIGN)
        ]
        helping = self._actions.exclude(self._deciding).exclude(kind__in=no_help)
        moved_up = self._moves_up.values_list("item", flat=True)
        return [*helping.values_list("item", flat=True), *moved_up]

    @property
    def _actions(self) -> QuerySet[Action]:
        return Action.objects.filter(queue=self.queue.name, undone_by=None).exclude(kind=UNDO)

    @property
    def _deciding(self) -> Q:
        return Q(column__in=[*self.queue.schema.endings, *self.queue.schema.marks])

    @property
    def _moves_up(self) -> QuerySet[Move]:
        return Move.objects.filter(queue=self.queue.name, side=Move.Side.ABOVE, undone_by=None)
