"""What other rules would do: to the top of today's board, and to the latest replay."""

from dataclasses import dataclass
from typing import Any

from core.refusal import Refusal
from queueing.engine import selectors
from queueing.engine.queue import Queue
from queueing.engine.ranking.priority import rank
from queueing.engine.reports import backtests
from queueing.engine.rules import rulebook
from scoring.registry import studies
from scoring.registry.models import Study

TOP = 20


@dataclass(frozen=True)
class Shift:
    reference: str
    before: int
    after: int

    @property
    def places(self) -> int:
        return self.before - self.after


@dataclass(frozen=True)
class Preview:
    changes: list[str]
    top: list[Shift]
    leaving: list[Shift]
    replay: Study | None
    verdict: str
    changes_training: bool

    @property
    def entering(self) -> int:
        return sum(shift.before > TOP for shift in self.top)


def preview(queue: Queue, proposed: list[dict[str, Any]]) -> Preview:
    """Manual moves are left out of both lists, because they would hide what the rules do."""
    present, board = selectors.rules(queue), selectors.live(queue).rankings[queue.tabs[0].key]
    before, after = (rank(board.state, board.attributes, queue.terms(rules)).state for rules in (present, proposed))

    def shifts(items: Any) -> list[Shift]:
        return [Shift(before["reference"][item], before["rank"][item], after["rank"][item]) for item in items]

    leaving = [shift for shift in shifts(before.index[:TOP]) if shift.after > TOP]
    excluded = [
        [rule["conditions"] for rule in rules if rule["excludes"] and rule["enabled"]] for rules in (present, proposed)
    ]
    replay = studies.latest(queue, "replay")
    verdict = _verdict(queue, replay, present, proposed) if replay else ""
    return Preview(
        rulebook.differences(present, proposed),
        shifts(after.index[:TOP]),
        leaving,
        replay,
        verdict,
        excluded[0] != excluded[1],
    )


def _verdict(queue: Queue, replay: Study, present: list[dict[str, Any]], proposed: list[dict[str, Any]]) -> str:
    mornings = backtests.mornings_of(replay.pk, replay.created_at)
    try:
        now, then = (
            mornings.caught_by_day(backtests.priority(queue, mornings, queue.terms(rules), replay.result["leaks"]))
            for rules in (present, proposed)
        )
    except Refusal as refusal:
        return str(refusal)
    if proposed == present:
        return f"The present rules caught {now.sum():,.0f} {queue.positives}."
    return backtests.verdict("These rules", then, "the present ones", now, queue)
