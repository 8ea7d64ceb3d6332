"""What other rules would do: to the top of today's board, and to the latest replay."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Integers
from core.refusal import Refusal
from queueing.engine import naming, selectors
from queueing.engine.models import RuleData
from queueing.engine.queue import Queue
from queueing.engine.ranking.lists import OpenItems, Ranking
from queueing.engine.ranking.priority import priority_of
from queueing.engine.reports import backtests
from queueing.engine.rules import rulebook
from scoring.registry import studies
from scoring.registry.models import Study

TOP = 20


@dataclass(frozen=True)
class Shift:
    name: naming.Name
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


def preview(queue: Queue, proposed: list[RuleData]) -> Preview:
    """Manual moves are left out of both lists, because they would hide what the rules do."""
    present = selectors.rules(queue)
    ranking = queue.live.current().main
    items = ranking.at(np.arange(len(ranking)))
    before = _ranks(queue, ranking, items, present)
    after = _ranks(queue, ranking, items, proposed)
    roles = naming.roles_of(queue)

    def top_by(ranks: Integers) -> list[Shift]:
        rows = np.argsort(ranks)[:TOP]
        top = ranking.at(rows)
        names = naming.names_in(top.state, top.attributes, roles)
        return list(map(Shift, names, before[rows].tolist(), after[rows].tolist()))

    replay = studies.latest(queue, "replay")
    return Preview(
        changes=rulebook.differences(present, proposed),
        top=top_by(after),
        leaving=[shift for shift in top_by(before) if shift.after > TOP],
        replay=replay,
        verdict=_verdict(queue, replay, present, proposed) if replay else "",
        changes_training=_exclusions(present) != _exclusions(proposed),
    )


def _ranks(queue: Queue, ranking: Ranking, items: OpenItems, rules: list[RuleData]) -> Integers:
    priority = priority_of(items.state, items.attributes, queue.terms(rules))
    return np.argsort(ranking.order_by(priority, items)) + 1


def _exclusions(rules: list[RuleData]) -> list[list[list[str]]]:
    return [rule["conditions"] for rule in rules if rule["excludes"] and rule["enabled"]]


def _verdict(queue: Queue, replay: Study, present: list[RuleData], proposed: list[RuleData]) -> str:
    days = backtests.replay_days_of(replay.pk, replay.created_at)
    leaks = replay.result["leaks"]
    try:
        now = days.caught_by_day(backtests.priority(queue, days, queue.terms(present), leaks))
        then = days.caught_by_day(backtests.priority(queue, days, queue.terms(proposed), leaks))
    except Refusal as refusal:
        return str(refusal)
    if proposed == present:
        return f"The present rules caught {now.sum():,.0f} {queue.positives}."
    return str(backtests.verdict("These rules", then, "the present ones", now, queue))
