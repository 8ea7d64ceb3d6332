"""The queue of items whose chances change as they go. A job says how its items end, and what else it knows of them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from django.conf import settings as site
from django.utils import timezone

from background.catalogue import Progress
from core.arrays import Flags, Floats, Integers
from core.refusal import Refusal
from core.units import DAY, MINUTE
from intake.selectors import attributes_known
from queueing.engine.live import mirror
from queueing.engine.live.mirror import Mirror
from queueing.engine.live.snapshot import Standing
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts, Scores
from queueing.journeys import ledger
from queueing.journeys.course import Course, course
from queueing.journeys.ml import model, screening, snapshots
from queueing.journeys.ml.features import Plan, Story, features, updates
from queueing.journeys.ml.model import JourneyModel
from queueing.journeys.ml.snapshots import Snapshots
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.fitting.candidate import Candidate
from scoring.ml.fitting.splits import LEAST_OF_EACH_OUTCOME
from scoring.registry.models import ModelVersion

if TYPE_CHECKING:
    from queueing.journeys.ml.training import Learned, Lesson
    from scoring.ml.fitting.learners import Contenders, Examples

SETTLES = 15 * MINUTE
"""A log gives an item's first values a little after it opens."""

Extras = Callable[[Integers, Floats], Iterator[tuple[str, Floats]]]
"""A job's own features, for some of a story's items at some moments. Each is the logarithm of one more than a count."""


@dataclass(frozen=True)
class Lives:
    """For each item, the stretch to learn from. It is empty for one that is left out."""

    start: Floats
    end: Floats
    is_positive: Flags


class JourneyQueue(Queue):
    evolves = True
    same_within = 0.02
    figures_template = "queueing/journeys/_figures.html"
    detail_template = "queueing/journeys/_course.html"
    clock_heading = "Age"
    splits_by_item: bool
    """Whether days for fitting and testing are those on which items arrived, and not those of their snapshots."""

    @abstractmethod
    def question(self) -> dict[str, Any]:
        """The settings that say what is predicted. A model keeps those that it was trained with."""

    @abstractmethod
    def lives(self, items: pd.DataFrame, until: float, question: dict[str, Any]) -> Lives: ...

    @abstractmethod
    def labels(self, items: pd.DataFrame, at: Floats, question: dict[str, Any]) -> Flags:
        """The outcome of each item, as asked at its moment."""

    @abstractmethod
    def extras(self, story: Story, everything: pd.DataFrame | None = None) -> Extras:
        """`everything` is the whole ledger, if it has been read already."""

    @abstractmethod
    def contenders(self, examples: "Examples") -> "Contenders": ...

    @abstractmethod
    def trade_offs(self, lesson: "Lesson", learned: "Learned", story: Story) -> list[dict[str, float]]:
        """What each threshold would have done on the test days."""

    @abstractmethod
    def choice(self) -> str:
        """The trade-off that is in use, in words."""

    def words(self, feature: str, value: Any, spelt: Mapping[str, str]) -> str:
        return model.words(feature, value, spelt)

    def snapshots(self, facts: Facts, until: float, question: dict[str, Any]) -> Snapshots:
        lives = self.lives(facts.items, until, question)
        return snapshots.daily(lives.start, lives.end, snapshots.lots(facts.items["reference"], "phase"))

    def other_moments(self, opened: Floats, at: float) -> dict[str, Floats]:
        """When each of the schema's other scores is taken. NaN where there is none."""
        return {"earlier_probability": np.where(opened <= at - DAY, at - DAY, np.nan)}

    # Training

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        # Processes that never train are spared importing scikit-learn.
        from queueing.journeys.ml import training  # noqa: PLC0415
        from scoring.ml.judging.metrics import loss  # noqa: PLC0415

        progress(f"Reading the {self.name}")
        until, question = self.record_ends(at.timestamp()), self.question()
        everything = ledger.read(self.schema, until)
        facts, share = self._sample(everything, until, question)
        story, taken = Story(facts, self.schema.opened), self._snapshots_to_learn(facts, share, until, question)
        outcome = self.labels(facts.items.take(taken.rows), taken.at, question)
        self._require_enough(taken, outcome)

        progress(f"Building features for {len(outcome):,} snapshots")
        ended = facts.items[list(self.schema.endings)].min(axis="columns").to_numpy()
        took = np.where(ended <= until, ended - story.opened, np.nan)
        plan, omissions = screening.plan(story, taken, outcome, took, attributes_known(self.name), site.TIME_ZONE)
        extras = self.extras(story, everything)
        dated, overlap = (
            (story.opened[taken.rows], 0) if self.splits_by_item else (taken.at, question["horizon_days"] * DAY)
        )
        lesson = training.Lesson(
            plan, taken, _table(story, extras, taken.rows, taken.at, plan), outcome, dated, overlap
        )
        learned = training.train(lesson, self.contenders, progress)

        def contest(rival: dict[str, Any], rival_until: float) -> tuple[float, float]:
            """On the test days. If the rival has learned from those, this one is judged as fitted on them too."""
            test, theirs = taken.among(learned.test), JourneyModel.from_json(rival)
            has_seen = rival_until - question["horizon_days"] * DAY > dated[learned.test].min()
            own = learned.model.probability(lesson.table[learned.test]) if has_seen else learned.held_out
            probability = theirs.probability(_table(story, extras, test.rows, test.at, theirs.plan))
            return loss(outcome[learned.test], own, test.weight), loss(outcome[learned.test], probability, test.weight)

        stated = {
            "question": question,
            "usual_rate": learned.figures["rate"],
            "trade_offs": self.trade_offs(lesson, learned, story),
        }
        return Candidate(
            learned.model.to_json() | stated, until, learned.figures | omissions | {"question": question}, contest
        )

    def _sample(self, everything: pd.DataFrame, until: float, question: dict[str, Any]) -> tuple[Facts, Floats]:
        """The facts of as many items as there is room for, and each one's chance of being chosen."""
        lives = self.lives(everything, until, question)
        share = snapshots.shares_to_keep(lives.is_positive, np.nan_to_num(lives.end - lives.start) / DAY)
        chosen = everything["lot"].to_numpy() < share
        facts = mirror.read(self.schema, self.schema.items.filter(pk__among=everything.index[chosen].tolist()))
        return replace(facts, events=facts.events_until(until, facts.items.index)), share[chosen]

    def _snapshots_to_learn(self, facts: Facts, share: Floats, until: float, question: dict[str, Any]) -> Snapshots:
        taken = self.snapshots(facts, until, question)
        if rules := self.exclusions():
            first = self.first_values(facts)
            excluded = np.any([rule.applies(facts.items, first) for rule in rules], axis=0)
            taken = taken.among(~excluded[taken.rows])
        return replace(taken, weight=taken.weight / share[taken.rows], items=1 / share[taken.rows])

    def _require_enough(self, taken: Snapshots, outcome: Flags) -> None:
        positives = len(np.unique(taken.rows[outcome]))
        others = len(np.unique(taken.rows)) - positives
        if min(positives, others) < LEAST_OF_EACH_OUTCOME:
            raise Refusal(
                f"There is too little history. Training needs {LEAST_OF_EACH_OUTCOME} {self.positives} and "
                f"{LEAST_OF_EACH_OUTCOME} others whose horizon has passed, and there are {positives:,} and {others:,}."
            )

    # Scoring

    def facts_since(self, moment: float) -> Facts:
        """The whole history can be too large to hold, so the mirror reaches back only as far as it must."""
        lookback = timezone.now().timestamp() - moment
        if lookback > self.history.lookback or np.isinf(self.history.lookback):
            self.history = Mirror(self.name, self.schema, lookback + 7 * DAY)
        return self.history.facts()

    def facts_for_scoring(self, items: pd.Index) -> Facts:
        return mirror.read(self.schema, self.schema.items.filter(pk__among=items.tolist()))

    def score(self, facts: Facts, parameters: dict[str, Any], moments: Sequence[float]) -> Iterator[Scores]:
        scorer, ever_open = JourneyModel.from_json(parameters), facts.items.index[:0]
        for at in moments:
            ever_open = ever_open.union(self.schema.open_at(facts, at))
        story = Story(facts.only(ever_open), self.schema.opened)
        extras = self.extras(story)
        for at in moments:
            yield self._scores(scorer, story, extras, at)

    def _scores(self, scorer: JourneyModel, story: Story, extras: Extras, at: float) -> Scores:
        items = self.schema.open_at(story.facts, at)
        rows = story.facts.rows(items)
        table, others = _table(story, extras, rows, np.full(len(rows), at), scorer.plan).set_axis(items), {}
        for name, moments in self.other_moments(story.opened[rows], at).items():
            own = ~np.isnan(moments)
            others[name] = pd.Series(
                scorer.probability(_table(story, extras, rows[own], moments[own], scorer.plan)), items[own]
            )
        return Scores(
            pd.Series(scorer.probability(table), items),
            lambda some: scorer.factors(table.loc[some], partial(self.words, spelt=story.spelt)),
            others,
        )

    def state(self, facts: Facts, at: float, attributes: pd.DataFrame, settings: Any, context: Any) -> pd.DataFrame:
        items = attributes.index
        opened = facts.column(self.schema.opened)[facts.rows(items)]
        logged = updates(facts.events_until(at, items)).groupby("item")["at"].agg(["max", "size"]).reindex(items)
        columns = {
            "opened": opened,
            "age": at - opened,
            "silence": at - np.fmax(logged["max"].to_numpy(float), opened),
        }
        return pd.DataFrame(
            columns | {"updates": logged["size"].fillna(0), "notice": 0.0, "tie_break": at - opened}, index=items
        )

    def about(self, standing: Standing, state: pd.DataFrame, attributes: pd.DataFrame) -> dict[str, Any]:
        return {"course": self._course(standing, state.index) if standing.version else None}

    def _course(self, standing: Standing, item: pd.Index) -> Course:
        story, scorer = Story(standing.facts.only(item), self.schema.opened), _model(standing.version)

        def probability(moments: Floats) -> Floats:
            return scorer.probability(
                _table(story, self.extras(story), np.zeros(len(moments), np.int64), moments, scorer.plan)
            )

        return course(story, standing.at, probability)

    # Judging

    def last_news(self, items: pd.DataFrame, at: float) -> float:
        times = items[self.schema.times].to_numpy(float)
        return float(times[times <= at].max(initial=-np.inf))

    def first_values(self, facts: Facts) -> pd.DataFrame:
        story = Story(facts, self.schema.opened)
        steps = story.steps_at(np.arange(len(facts.items)), story.opened + SETTLES)
        return pd.DataFrame({name: story.values(name, steps).array for name in story.names}, index=facts.items.index)

    def trial(self, facts: Facts, parameters: dict[str, Any], since: float, until: float) -> tuple[Floats, Flags]:
        question, scorer, story = (
            parameters["question"],
            JourneyModel.from_json(parameters),
            Story(facts, self.schema.opened),
        )
        taken = self.snapshots(facts, until, question)
        dated = story.opened[taken.rows] if self.splits_by_item else taken.at
        taken = taken.among(
            np.flatnonzero((dated + question["horizon_days"] * DAY > since) & (taken.weight == 1))[
                -snapshots.MOST_SNAPSHOTS :
            ]
        )
        probability = scorer.probability(_table(story, self.extras(story), taken.rows, taken.at, scorer.plan))
        return probability, self.labels(facts.items.take(taken.rows), taken.at, question)

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        opened = items[self.schema.opened].to_numpy()
        took = items[list(self.schema.endings)].min(axis="columns").to_numpy() - opened
        outcome = self.outcomes(items, at).reindex(items.index).to_numpy()
        return find_leaks(screening.cases(attributes, opened, outcome, took, site.TIME_ZONE), said={})

    def opened_on(self, row: Any) -> datetime:
        return datetime.fromtimestamp(row.opened, UTC)


def _table(story: Story, extras: Extras, rows: Integers, at: Floats, plan: Plan) -> pd.DataFrame:
    return pd.DataFrame(dict(features(story, rows, at, plan)) | dict(extras(rows, at)))


@lru_cache(maxsize=4)
def _model_with(digest: str, version: ModelVersion) -> JourneyModel:
    return JourneyModel.from_json(version.parameters)


def _model(version: Any) -> JourneyModel:
    return _model_with(version.digest, version)
