from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from django.db.models import Q, QuerySet

from intake.kinds import Column, Type
from queueing.engine.facts import Facts
from queueing.engine.models import Event, Item

UNKNOWN = Column("unknown_at", Type.TIME, "When it was closed with its outcome unknown", status_hints=())


@dataclass(frozen=True)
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
    """Endings whose time decides the outcome, so that one with no time leaves the outcome unknown."""
    withdrawals: tuple[str, ...]
    """Other optional times that take an item off the board."""
    changing_names: tuple[str, ...]
    """Columns that an item arrives with, and that events change."""

    @property
    def items(self) -> QuerySet[Item]:
        return self.item_model._default_manager.all()

    @property
    def events(self) -> QuerySet[Event]:
        return self.event_model._default_manager.all()

    @property
    def times(self) -> list[str]:
        return [self.opened, *self.milestones, *self.endings]

    @property
    def endings(self) -> tuple[str, ...]:
        return (*self.outcomes, *self.withdrawals, UNKNOWN.name)

    @property
    def changing(self) -> list[Column]:
        return [column for column in self.columns if column.name in self.changing_names]

    @property
    def deadlines(self) -> list[str]:
        return [column.name for column in self.changing if column.type is Type.DEADLINE]

    @property
    def changing_text(self) -> list[str]:
        """Rules, filters and search treat these like attributes."""
        return [column.name for column in self.changing if column.type is Type.TEXT]

    def not_ended_by(self, moment: datetime) -> QuerySet[Item]:
        return self.items.filter(
            *(Q(**{f"{ending}__isnull": True}) | Q(**{f"{ending}__gt": moment}) for ending in self.endings)
        )

    def open_at(self, facts: Facts, at: float) -> pd.Index:
        ended = np.any([facts.column(ending) <= at for ending in self.endings], axis=0)
        return facts.items.index[(facts.column(self.opened) <= at) & ~ended]
