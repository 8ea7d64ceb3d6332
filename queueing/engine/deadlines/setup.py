"""All calendars and targets in memory, so that a change can be tried before it is saved."""

import time
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from core.spelling import plain_name
from intake.selectors import attribute_names
from queueing.engine.deadlines import selectors
from queueing.engine.deadlines.models import Calendar, Target
from queueing.engine.models import TimedQueueSettings
from queueing.engine.queue import Queue, queues
from queueing.engine.worktime.clocks import WorkClocks
from queueing.engine.worktime.policies import CalendarData, PolicyData, TargetData

NOTHING_MOVES = "No open item's deadline changes."


def timed_queues() -> dict[str, Queue]:
    return {name: queue for name, queue in queues().items() if queue.schema.has_deadlines}


def users_of(calendar: Calendar) -> list[str]:
    users = []
    for queue in timed_queues().values():
        users += queue.users_of_calendar(calendar.reference)
    targets = Target.objects.filter(calendar=calendar.reference)
    return users + [f"Target {target}" for target in targets]


@dataclass
class DeadlineSetup:
    calendars: dict[str, Calendar]
    targets: list[Target]
    """Each queue's are in the order in which they are tried."""
    calendar_of_queue: dict[str, str]

    @classmethod
    def stored(cls) -> Self:
        calendar_of_queue = {}
        for name, queue in timed_queues().items():
            settings = cast(TimedQueueSettings, queue.settings_model.current())
            calendar_of_queue[name] = settings.calendar
        calendars = {calendar.reference: calendar for calendar in Calendar.objects.all()}
        return cls(calendars, list(Target.objects.all()), calendar_of_queue)

    def targets_of(self, queue: str) -> list[Target]:
        return [target for target in self.targets if target.queue == queue]

    def remove(self, reference: str) -> None:
        self.targets = [target for target in self.targets if target.reference != reference]

    def place(self, target: Target) -> None:
        """At its position or, with none, after the others but ahead of one that fits all."""
        self.remove(target.reference)
        others = self.targets_of(target.queue)
        if target.position is None:
            followers = [other for other in others if not other.attribute]
        else:
            followers = others[max(target.position - 1, 0) :]
        place = self.targets.index(followers[0]) if followers else len(self.targets)
        self.targets.insert(place, target)

    def put_in_order(self, references: list[str]) -> None:
        """Some targets, within the places that they already hold."""
        by_reference = {target.reference: target for target in self.targets}
        listed = [by_reference[name] for name in references if name in by_reference]
        places = [place for place, target in enumerate(self.targets) if target in listed]
        for place, target in zip(places, listed, strict=True):
            self.targets[place] = target

    def warnings(self) -> list[str]:
        """About the targets that can never apply."""
        found = []
        for name, queue in timed_queues().items():
            loaded = attribute_names(name)
            testable = set(map(plain_name, [*loaded, *queue.schema.text_names]))
            is_covered = False
            for target in self.targets_of(name):
                if is_covered:
                    cause = "it comes after one that fits everything"
                    found.append(f"The target {target} never applies, because {cause}")
                elif not target.attribute:
                    is_covered = True
                elif loaded and plain_name(target.attribute) not in testable:
                    cause = f"no {queue.noun} has an attribute named {target.attribute}"
                    found.append(f"The target {target} fits nothing so far, because {cause}")
        return found

    def policy_of(self, queue: str) -> PolicyData:
        targets = []
        for target in self.targets_of(queue):
            data = TargetData(
                attribute=target.attribute,
                value=target.value,
                hours=target.hours,
                calendar=self._calendar(target.calendar),
            )
            targets.append(data)
        return PolicyData(calendar=self._calendar(self.calendar_of_queue[queue]), targets=targets)

    def impact(self) -> str:
        """What putting it into force would do to the open items. Ask before the write begins."""
        effects = [self._impact_on(queue) for queue in timed_queues().values()]
        return " ".join(filter(None, effects)) or NOTHING_MOVES

    def _calendar(self, reference: str) -> CalendarData | None:
        return self.calendars[reference].as_data() if reference else None

    def _impact_on(self, queue: Queue) -> str:
        proposed = self.policy_of(queue.name)
        if proposed == selectors.policies(queue.schema)[-1]:
            return ""
        now = time.time()
        facts = queue.open_facts(queue.live.recent_facts(), now)
        before = WorkClocks(facts, now).deadline
        timekeeping = selectors.timekeeping_by(queue.schema, [proposed])
        after = WorkClocks(replace(facts, timekeeping=timekeeping), now).deadline
        changes = {
            "earlier": after < before,
            "later": after > before,
            "with a deadline for the first time": np.isnan(before) & ~np.isnan(after),
            "left with no deadline": ~np.isnan(before) & np.isnan(after),
        }
        counts = {words: int(rows.sum()) for words, rows in changes.items() if rows.any()}
        if not counts:
            return ""
        parts = ", ".join(f"{count:,} {words}" for words, count in counts.items())
        everything = queue.counted(len(facts), "open")
        words = f"This moves {sum(counts.values()):,} of {everything}: {parts}."
        newly_overdue = int(((after < now) & ~(before < now)).sum())
        if newly_overdue:
            words += f" It makes {newly_overdue:,} overdue."
        return words
