"""What a job provides in order to get a board, rules, moves and loading from the engine."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from accounts.models import Role
from intake import revisions
from queueing.engine import write_back
from queueing.engine.facts import Facts, Scores
from queueing.engine.mirror import Mirror
from queueing.engine.models import QueueSettings
from queueing.engine.ranking import Signal, Term
from queueing.engine.schema import Schema
from scoring.registry.jobs import Job, jobs


@dataclass(frozen=True)
class Tab:
    key: str
    title: str
    holds: Callable[[pd.DataFrame], pd.Series]
    terms: Sequence[Term] | None = None
    """A fixed order for this tab, in place of the admin's rules."""


@dataclass(frozen=True)
class View:
    """A ready-made filter."""

    title: str
    holds: Callable[[pd.DataFrame], pd.Series]


@dataclass(frozen=True)
class Clock:
    """How an item stands against time, for its row on the board."""

    words: str
    caption: str
    moment: datetime
    urgent: bool
    status: str


class Queue(Job):
    noun: str
    role: Role
    schema: Schema
    settings_model: type[QueueSettings]
    lookback: float
    """How many seconds of finished items `state` needs."""

    signals: Mapping[str, Signal]
    default_weights: Mapping[str, float]
    """The first rules of a new installation, by signal."""
    tabs: Sequence[Tab]
    views: Mapping[str, View]
    clock_heading: str
    risk_heading: str
    outcome: str
    """What the model predicts an item to be, such as "late"."""

    @abstractmethod
    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        """1 or 0 for the items whose outcome was known at a moment."""

    @abstractmethod
    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        """The attributes that seem to be filled in after the fact, with the evidence."""

    @abstractmethod
    def score(self, facts: Facts, parameters: dict[str, Any], moments: Sequence[float]) -> list[Scores]:
        """For each moment, a model's scores for at least the items that were open then."""

    @abstractmethod
    def state(self, facts: Facts, at: float, items: pd.Index, settings: Any) -> pd.DataFrame:
        """What the signals need to know about open items at a moment, with a `tie_break` column.

        The engine adds `reference`, `probability` and `usual_rate`.
        """

    @abstractmethod
    def clock(self, row: Any) -> Clock: ...

    @cached_property
    def recent(self) -> Mirror:
        """Enough facts for the live board."""
        return Mirror(self.name, self.schema, self.lookback)

    @cached_property
    def history(self) -> Mirror:
        """All facts, for training, scoring and views of the past."""
        return Mirror(self.name, self.schema, lookback=np.inf)

    def rescore(self, *, only_stale: bool = False) -> int:
        return write_back.rescore(self, only_stale=only_stale)

    def has_stale_scores(self) -> bool:
        return write_back.has_stale_scores(self)

    def settings_changed(self) -> None:
        revisions.advance(self.name)


def queues() -> dict[str, Queue]:
    return {name: job for name, job in jobs.items() if isinstance(job, Queue)}
