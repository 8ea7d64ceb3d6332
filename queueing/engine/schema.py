from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from django.db.models import Max, Q, QuerySet

from core.arrays import Flags
from core.caching import cached
from core.columns import Columns
from intake.kinds import Column, Type
from queueing.engine.models import Event, Item
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.policies import Timekeeping

UNKNOWN = Column(
    "unknown_at", Type.TIME, "When it was closed with its outcome unknown", set_by=(), ends=True
)
USUAL_TARGETS_END_WITHIN = timedelta(days=30)


@dataclass(frozen=True, eq=False)
class Schema:
    """A queue's tables, and what each of its own columns means."""

    item_model: type[Item]
    event_model: type[Event]
    columns: tuple[Column, ...]
    """Those of a file of items, beginning with the id."""
    opened: str
    milestones: tuple[str, ...]
    """Optional times on the way, in the order in which they happen."""
    outcomes: tuple[str, ...]
    """Endings whose time decides the outcome. With no time, the outcome is unknown."""
    withdrawals: tuple[str, ...]
    """Other optional times that take an item off the board."""
    changing_names: tuple[str, ...]
    """Columns that an item arrives with, and that events change."""
    marks: tuple[str, ...] = ()
    """Optional times that neither end an item nor have to come before its end."""
    reopens: str = ""
    """The ending, if any, that any other status takes back, and not only one that means open."""
    plain_names: tuple[str, ...] = ()
    """Text that is simply set, and has no history."""
    shown_names: tuple[str, ...] = ()
    """Those of them that are known from the start."""
    learned_names: tuple[str, ...] = ()
    """The changing columns that models read as they do attributes."""
    event_columns: tuple[Column, ...] = ()
    """Those that only events have."""
    board_event_names: tuple[str, ...] = ()
    """Further columns of events that the board needs, and that no file gives."""
    score_names: tuple[str, ...] = ()
    """Further probabilities that are written back with the main one."""
    figure_names: tuple[str, ...] = ()
    """Further numbers of the state that programs and exports are given."""
    risk: str = "probability"
    """The column of the state that people see as an item's risk."""
    has_deadlines: bool = False
    """Whether calendars, targets and holds apply."""

    @property
    def job(self) -> str:
        return self.item_model._meta.app_label

    @property
    def items(self) -> QuerySet[Item]:
        return self.item_model._default_manager.all()

    @property
    def events(self) -> QuerySet[Event]:
        return self.event_model._default_manager.all()

    @cached
    def times(self) -> list[str]:
        return [self.opened, *self.milestones, *self.marks, *self.endings]

    @cached
    def endings(self) -> tuple[str, ...]:
        return (*self.outcomes, *self.withdrawals, UNKNOWN.name)

    @cached
    def changing(self) -> list[Column]:
        return [column for column in self.columns if column.name in self.changing_names]

    @cached
    def deadlines(self) -> list[str]:
        return [column.name for column in self.changing if column.type is Type.DEADLINE]

    @cached
    def owners(self) -> list[str]:
        return [column.name for column in self.changing if column.type is Type.TEXT]

    @cached
    def all_score_names(self) -> list[str]:
        return ["probability", *self.score_names]

    @cached
    def risk_names(self) -> list[str]:
        """Those that programs and exports are given."""
        return list(dict.fromkeys(["probability", self.risk]))

    @cached
    def fact_names(self) -> list[str]:
        """The items' columns that are read into memory."""
        given = [*self.times, *self.changing_names, *self.plain_names]
        return ["reference", *given, *self.all_score_names, "source", "scored_by", "attributes"]

    @cached
    def event_names(self) -> list[str]:
        return [
            "item",
            "at",
            "kind",
            *self.changing_names,
            *(column.name for column in self.event_columns),
            *self.board_event_names,
            "attributes",
        ]

    @cached
    def text_names(self) -> list[str]:
        """Rules, filters and search treat these like attributes."""
        return [*self.owners, *self.shown_names]

    @cached
    def plain_timekeeping(self) -> Timekeeping:
        """With no calendar and no target."""
        return Timekeeping(self.opened, self.endings, self.text_names, self.has_deadlines)

    def as_shown(self, state: Columns) -> Columns:
        """Without the risks of the items that a trial holds out."""
        in_holdout = state["in_holdout"]
        if not in_holdout.any():
            return state
        hidden = {name: np.where(in_holdout, np.nan, state[name]) for name in self.risk_names}
        return state.adding(hidden)

    def not_ended_by(self, moment: datetime) -> QuerySet[Item]:
        return self.items.filter(self._has_not_ended_by(moment))

    def ended_by(self, moment: datetime) -> QuerySet[Item]:
        return self.items.exclude(self._has_not_ended_by(moment))

    def is_current_since(self, moment: datetime) -> Q:
        """An item that is finished early still counts for something at its deadline."""
        is_current = self._has_not_ended_by(moment)
        for deadline in self.deadlines:
            is_current |= Q(**{f"{deadline}__gt": moment})
            # The database doesn't know the deadlines that targets give.
            earliest = moment - USUAL_TARGETS_END_WITHIN
            is_current |= Q(**{deadline: None}) & self._has_not_ended_by(earliest)
        return is_current

    def last_time(self, at: float) -> float:
        """The latest of the items' times up to a moment, without reading them all."""
        moment = datetime.fromtimestamp(at, UTC)
        latest = {}
        for name in self.times:
            latest[f"last_{name}"] = Max(name, filter=Q(**{f"{name}__lte": moment}))
        found = self.items.aggregate(**latest)
        return max((time.timestamp() for time in found.values() if time), default=-np.inf)

    def latest_time(self, facts: Facts, until: float) -> float:
        """The latest of some items' times and events, up to a moment."""
        times = np.concatenate([facts.events["at"], *(facts.items[name] for name in self.times)])
        return float(times[times <= until].max(initial=-np.inf))

    def is_open(self, facts: Facts, at: float) -> Flags:
        is_open = facts.items[self.opened] <= at
        for ending in self.endings:
            is_open &= ~(facts.items[ending] <= at)
        return is_open

    def endings_of(self, item: Item, moment: datetime) -> dict[str, datetime]:
        """Those that had come by a moment."""
        times = {ending: getattr(item, ending) for ending in self.endings}
        return {ending: at for ending, at in times.items() if at and at <= moment}

    def _has_not_ended_by(self, moment: datetime) -> Q:
        has_not_ended = Q()
        for ending in self.endings:
            has_not_ended &= Q(**{f"{ending}__isnull": True}) | Q(**{f"{ending}__gt": moment})
        return has_not_ended
