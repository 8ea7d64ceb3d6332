"""What a job provides in order to get a board, rules, moves and loading from the engine."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from accounts.models import Role
from core.arrays import Flags, Floats
from intake.selectors import reach
from intake.storing import revisions
from queueing.engine.actions.acts import Act
from queueing.engine.live import scores
from queueing.engine.live.mirror import Mirror
from queueing.engine.models import Action, Item, QueueSettings, Rule
from queueing.engine.ranking.conditions import Test
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.ranking.priority import Signal, Term
from queueing.engine.schema import UNKNOWN, Schema
from scoring.registry.jobs import Job, jobs

if TYPE_CHECKING:
    from queueing.engine.live.snapshot import Standing


@dataclass(frozen=True)
class Tab:
    key: str
    title: str
    holds: Callable[[pd.DataFrame], pd.Series]
    terms: Sequence[Term] | None = None
    """A fixed order for this tab, in place of the admin's rules."""
    is_ranked: bool = True
    """Whether the `rank` command lists it."""
    is_worse: bool = False
    """Whether an item comes here because things have gone wrong."""
    returns_to: str = ""
    """The tab that its items are only away from for a while. A snooze holds across the two."""

    @property
    def snooze_key(self) -> str:
        return self.returns_to or self.key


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


@dataclass(frozen=True)
class SimpleRule:
    """An obvious way to rank, which a replay compares with."""

    title: str
    score: Callable[[pd.DataFrame], pd.Series]


Hindsight = Callable[[pd.Index, float], Floats]
"""For some items that were open at a moment: 1 or 0 for what became of them, or NaN if that is not known."""


class Queue(Job):
    noun: str
    role: Role
    schema: Schema
    settings_model: type[QueueSettings]
    lookback: float
    """How many seconds of finished items `context`, `state` and the scoring of a new item need."""

    signals: Mapping[str, Signal]
    default_weights: Mapping[str, float]
    """The first rules of a new installation, by signal."""
    measures: Sequence[str] = ()
    """Columns of the state that conditions can test, besides attributes."""
    simple_rules: Mapping[str, SimpleRule]
    tabs: Sequence[Tab]
    views: Mapping[str, View]
    acts: Sequence[Act]

    clock_heading: str
    risk_heading: str
    outcome: str
    """What the model predicts an item to be, such as "late"."""
    positives: str
    """The items that are, such as "late orders"."""
    detail_template = ""
    """Adds to an open item's details, from what `about` returns."""

    fate_titles: tuple[str, str, str, str]
    """For the results: positives flagged and not, and flagged negatives that were helped and not."""
    flag_meaning = "among the top rows of the board while there was still time to act"
    decided: str
    """The time at which a positive becomes one."""

    judges_by_silence = True
    """Whether an outcome can follow from nothing having happened, which only an export that reaches so far can say."""

    evolves = False
    """Whether an item's probability changes with its events."""
    same_within = 1e-6
    """A probability that has moved by a smaller share of itself is not written again."""

    # The board

    def open_at(self, facts: Facts, at: float) -> pd.Index:
        items = self.schema.open_at(facts, at)
        return items[~facts.are_yet_to_reopen(items, np.full(len(items), at))]

    @abstractmethod
    def score(self, facts: Facts, parameters: dict[str, Any], moments: Sequence[float]) -> Iterable[Scores]:
        """For each moment, a model's scores for at least the items that were open then."""

    def score_some(self, facts: Facts, parameters: dict[str, Any], items: pd.Index, at: float) -> Scores:
        """For at least some open items."""
        return next(iter(self.score(facts, parameters, [at])))

    def context(self, facts: Facts, at: float) -> Any:
        """Whatever `state` needs that is slow to work out, and that a few seconds hardly change."""

    @abstractmethod
    def state(self, facts: Facts, at: float, attributes: pd.DataFrame, settings: Any, context: Any) -> pd.DataFrame:
        """What the signals need to know about the open items in `attributes`, with `tie_break` and `notice` columns.

        The engine adds `reference`, `usual_rate` and the scores.
        """

    def with_verdicts(self, state: pd.DataFrame, parameters: dict[str, Any] | None, settings: Any) -> pd.DataFrame:
        """Adds whatever follows from the probabilities, such as being over a threshold."""
        return state

    @abstractmethod
    def clock(self, row: Any) -> Clock: ...

    def about(self, standing: "Standing", state: pd.DataFrame, attributes: pd.DataFrame) -> Any:
        """More about one open item."""

    def remarks(self, items: list[int], at: float) -> dict[int, str]:
        """Anything more that some items' rows should say of what people have done."""
        return {}

    def warning(self, item: Item, action: Action) -> str:
        """What a person who has just acted should know."""
        return ""

    def answers_for(self, act: Act) -> list[str]:
        """Words to offer when an act asks for text."""
        return []

    # Judging it

    @abstractmethod
    def last_news(self, items: pd.DataFrame, at: float) -> float:
        """How far the record reaches, up to a moment."""

    @abstractmethod
    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        """1 or 0 for the items whose outcome was known at a moment."""

    def outcomes_by_hand(self, items: pd.DataFrame) -> pd.Series:
        """For items that people have ended on the board, about which no export has anything to add."""
        return self.outcomes(items, time.time())

    def hindsight(self, facts: Facts, until: float) -> Hindsight:
        outcomes = self.outcomes(facts.items, until)
        return lambda items, at: outcomes.reindex(items).to_numpy()

    def is_void(self, items: pd.DataFrame) -> Flags:
        """The items that never get an outcome, and so are no part of the workload in a replay."""
        return items[UNKNOWN.name].notna().to_numpy()

    @abstractmethod
    def can_be_saved(self, state: pd.DataFrame) -> pd.Series:
        """Whether there is still enough notice to act."""

    @abstractmethod
    def rates(self, facts: Facts, until: float) -> pd.DataFrame:
        """For each judged item, the time `at` which it counts, and 1 or 0 under the title of each rate."""

    @abstractmethod
    def trial(self, facts: Facts, parameters: dict[str, Any], since: float, until: float) -> tuple[Floats, Flags]:
        """A model's probabilities and the outcomes, for what was decided in a period."""

    def flagged(self, state: pd.DataFrame, settings: Any) -> pd.Index:
        """Of the first tab's ranked items, those that the board is pointing out."""
        return state.index[self.can_be_saved(state)][: settings.flagged_rows]

    def flagged_by_score(self, facts: Facts, probability: pd.Series, parameters: dict[str, Any]) -> pd.Index:
        """Those that a new score points out by itself, however the others stand."""
        return probability.index[:0]

    def first_values(self, facts: Facts) -> pd.DataFrame:
        return facts.attributes

    @abstractmethod
    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        """The attributes that seem to be filled in after the fact, with the evidence."""

    # What the engine provides

    @cached_property
    def recent(self) -> Mirror:
        """Enough facts for the live board."""
        return Mirror(self.name, self.schema, self.lookback)

    @cached_property
    def history(self) -> Mirror:
        """All facts, for training, scoring and views of the past."""
        return Mirror(self.name, self.schema, lookback=np.inf)

    def warm_up(self) -> None:
        self.recent.facts()

    def record_ends(self, at: float) -> float:
        """Closing an item by hand, long after the last export, says nothing of what happened in between."""
        return self.schema.last_time(min(at, max(reach(self.name), 0)))

    def facts_since(self, moment: float) -> Facts:
        """Enough to score and judge whatever has been open since a moment."""
        return self.history.facts()

    def facts_for_scoring(self, items: pd.Index) -> Facts:
        return self.history.facts()

    def terms(self, rules: Iterable[dict[str, Any]]) -> list[Term]:
        return [
            Term(
                rule["name"],
                rule["weight"],
                self.signals.get(rule["signal"]),
                [Test(*own) for own in rule["conditions"]],
            )
            for rule in rules
            if rule["enabled"]
        ]

    def exclusions(self) -> list[Term]:
        """The rules whose items are left out of training."""
        rules = Rule.objects.filter(queue=self.name, excludes=True, conditions__isnull=False).distinct()
        return self.terms(rule.as_data() for rule in rules)

    def act(self, key: str) -> Act:
        return next(act for act in self.acts if act.key == key)

    def words_for(self, column: str) -> str:
        if column == UNKNOWN.name:
            return "Closed with its outcome unknown"
        return column.removesuffix("_at").capitalize()

    def rescore(self, *, only_stale: bool = False) -> int:
        return scores.rescore(self, only_stale=only_stale)

    def has_stale_scores(self) -> bool:
        return scores.has_stale_scores(self)

    def settings_changed(self) -> None:
        revisions.advance(self.name)


def queues() -> dict[str, Queue]:
    return {name: job for name, job in jobs.items() if isinstance(job, Queue)}
