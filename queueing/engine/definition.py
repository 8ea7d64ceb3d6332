"""What a job says about its items so that the engine can score and rank them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.utils.text import capfirst

from accounts.jobs import nouns_of
from core.arrays import Flags, Integers
from core.columns import Array, Columns
from core.words import plural_of, with_article
from queueing.engine.models import QueueSettings, Rule, RuleData
from queueing.engine.ranking.conditions import Test
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.ranking.lists import OpenItems, Ranking
from queueing.engine.ranking.priority import Signal, Term
from queueing.engine.schema import Schema
from scoring.registry.jobs import Job
from scoring.registry.models import ModelVersion

Parameters = dict[str, Any]
"""A trained model, as it is stored."""


@dataclass(frozen=True)
class Tab:
    key: str
    title: str
    holds: Callable[[Columns], Flags]
    terms: Sequence[Term] | None = None
    """A fixed order for this tab, in place of the admin's rules."""
    is_ranked: bool = True
    """Whether the `rank` command lists it."""
    is_worse: bool = False
    """Whether an item comes here because things have gone wrong."""
    returns_to: str = ""
    """The tab that its items are only away from for a while. A snooze holds across the two."""
    hides_when_empty: bool = False
    stands_in: bool = False
    """Whether the board opens on it while the first tab is empty."""
    notice_template: str = ""
    """Shown above its list."""

    @property
    def snooze_key(self) -> str:
        return self.returns_to or self.key


class Scorer(ABC):
    """A model that is ready to score. It reads for itself whatever it needs besides the items."""

    def __init__(self, version: ModelVersion) -> None:
        self.version = version

    @abstractmethod
    def score(self, facts: Facts, at: float) -> Scores:
        """For all of the items, which were open at the moment."""

    def score_past(self, facts: Facts, at: float) -> Scores:
        return self.score(facts, at)

    def score_written(
        self, written: Facts, wanted: Flags, at: float, revision: int
    ) -> Scores | None:
        """Called inside the transaction that wrote the items, even if none wants a score."""
        return self.score(written.only(wanted), at) if wanted.any() else None

    def take_over_from(self, earlier: "Scorer") -> None:  # noqa: B027
        """Keeps whatever the version before it has read that is still of use."""

    def warm_up(self) -> None:  # noqa: B027
        """Does what is slow before a transaction begins."""


class QueueDefinition(Job):
    item_name: str
    """In URLs, kinds and the API. People read `noun`."""
    schema: Schema
    settings_model: type[QueueSettings]
    lookback: float
    """How many seconds of finished items `context` needs."""
    signals: Mapping[str, Signal]
    measures: Sequence[str] = ()
    """Columns of the state that conditions can test, besides attributes."""
    changing_measures: Sequence[str] = ()
    """Those of them that an item doesn't arrive with, so that training cannot go by them."""
    tabs: Sequence[Tab]
    evolves = False
    """Whether an item's probability changes with its events."""
    same_within = 1e-6
    """A probability that has moved by a smaller share of itself is not written again."""

    # What people call things. An admin can rename them.

    @property
    def title(self) -> str:
        return capfirst(self.plural)

    @property
    def noun(self) -> str:
        return nouns_of(self.name).noun

    @property
    def plural(self) -> str:
        return nouns_of(self.name).plural

    @property
    def a_noun(self) -> str:
        return with_article(self.noun)

    @property
    def staff_noun(self) -> str:
        return nouns_of(self.name).staff_noun

    @property
    def assignee_noun(self) -> str:
        return nouns_of(self.name).assignee_noun

    @property
    def assignees_title(self) -> str:
        return capfirst(plural_of(self.assignee_noun))

    def counted(self, count: int, adjective: str = "") -> str:
        """Such as "3 open orders"."""
        noun = self.noun if count == 1 else self.plural
        return " ".join(filter(None, [f"{count:,}", adjective, noun]))

    def worded(self, text: str) -> str:
        """Fills in {noun}, {plural} and the rest."""
        return text.format(a_noun=self.a_noun, **asdict(nouns_of(self.name)))

    # Scoring

    @abstractmethod
    def scorer(self, version: ModelVersion) -> Scorer: ...

    @abstractmethod
    def score(
        self, facts: Facts, parameters: Parameters, moments: Sequence[float]
    ) -> Iterable[Scores]:
        """For each moment, a model's scores for at least the items that were open then."""

    @abstractmethod
    def facts_since(self, moment: float) -> Facts:
        """Enough to score, rank and judge whatever has been open since a moment."""

    # Ranking

    def context(self, facts: Facts, at: float, parameters: Parameters | None) -> Any:
        """Whatever `state` needs to know of other items.

        It is slow to work out, and a few seconds hardly change it.
        """

    def context_stamp(self) -> object:
        """Changes with anything besides the facts that `context` reads."""

    @abstractmethod
    def state(
        self, facts: Facts, at: float, attributes: Columns, settings: Any, context: Any
    ) -> dict[str, Array]:
        """What the signals need to know of some open items, with `tie_break` and `notice`.

        The facts have no later events. The engine adds `reference`, `usual_rate` and the scores.
        """

    def is_on_trial(self, at: float, context: Any) -> bool:
        return False

    def in_holdout(self, facts: Facts, at: float, context: Any) -> Flags:
        """The items that a trial ranks by `tie_break` alone, and whose risk nobody may see.

        The state keeps their true risk, for totals.
        """
        return np.zeros(len(facts), dtype=bool)

    def verdicts(
        self, state: Columns, parameters: Parameters | None, settings: Any
    ) -> dict[str, Array]:
        """Whatever follows from the probabilities, such as being over a threshold."""
        return {}

    def remarks(self, state: Columns, at: float) -> dict[int, str]:
        """Anything more that some items' rows should say of what people have done."""
        return {}

    # Pointing items out

    @abstractmethod
    def can_be_saved(self, state: Columns) -> Flags:
        """Whether there is still enough notice to act."""

    def flagged(self, ranking: Ranking, settings: Any) -> Integers:
        """Of the first tab's items, those that the board is pointing out."""
        return ranking.keys[ranking.where(self.can_be_saved)][: settings.flagged_rows]

    def flagged_by_score(self, facts: Facts, scored: Columns, parameters: Parameters) -> Integers:
        """Those that a new score points out by itself, however the others stand."""
        return scored.keys[:0]

    # What the engine provides

    def open_facts(self, facts: Facts, at: float) -> Facts:
        """The items that were on the board at a moment, with their events up to then."""
        is_open = self.schema.is_open(facts, at)
        # Only a later reopening matters, and a live board has no later events to look through.
        if len(facts.events) and facts.events["at"][-1] > at:
            rows = np.flatnonzero(is_open)
            is_open[rows] = ~facts.are_yet_to_reopen(rows, np.full(len(rows), at))
        return facts.only(is_open).until(at)

    def open_items(
        self,
        facts: Facts,
        at: float,
        context: Any,
        scores: Scores,
        parameters: Parameters | None,
        settings: Any,
    ) -> OpenItems:
        """What any rules can rank the items from.

        The board, the past and the replay all start here.
        """
        facts = self.open_facts(facts, at)
        attributes = facts.latest_attributes()
        columns = self.state(facts, at, attributes, settings, context)
        columns["reference"] = facts.items["reference"]
        columns["scored_by"] = facts.items["scored_by"]
        columns["in_holdout"] = self.in_holdout(facts, at, context)
        usual_rate = parameters["usual_rate"] if parameters else np.nan
        columns["usual_rate"] = np.full(len(facts), usual_rate)
        for name in self.schema.all_score_names:
            columns[name] = scores.of(facts.keys, name)
        state = Columns(facts.keys, columns)
        state = state.adding(self.verdicts(state, parameters, settings))
        return OpenItems(state, attributes.adding(state.only(self.schema.text_names).arrays))

    def terms(self, rules: Iterable[RuleData]) -> list[Term]:
        return [self._term(rule) for rule in rules if rule["enabled"]]

    def exclusions(self) -> list[Term]:
        """The rules whose items are left out of training."""
        rules = Rule.objects.filter(queue=self.name, excludes=True).exclude(conditions=None)
        return self.terms(rule.as_data() for rule in rules)

    def _term(self, rule: RuleData) -> Term:
        tests = []
        for name, operator, value in rule["conditions"]:
            tests.append(Test(name, operator, value, is_of_a_measure=name in self.measures))
        return Term(rule["name"], rule["weight"], self.signals.get(rule["signal"]), tests)
