"""The queue of items whose chances change as they go. A job says how its items end, and what else it knows of them."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from django.conf import settings as site

from background.catalogue import Progress
from core.arrays import Flags, Floats
from core.columns import Array, Columns, Row
from core.refusal import Refusal
from core.units import DAY, MINUTE
from intake.selectors import attributes_known
from queueing.engine.definition import Parameters
from queueing.engine.live import reading
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.ranking.lists import OpenItems
from queueing.journeys import ledger
from queueing.journeys.course import course
from queueing.journeys.ml import model, screening, snapshots
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.model import JourneyModel, Value
from queueing.journeys.ml.snapshots import Snapshots
from queueing.journeys.scorer import Extras, JourneyScorer, feature_table, scores_at
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.fitting.candidate import Candidate
from scoring.ml.fitting.splits import LEAST_OF_EACH_OUTCOME
from scoring.registry.models import ModelVersion

if TYPE_CHECKING:
    from queueing.journeys.ml.training import Learned, Lesson
    from scoring.ml.fitting.learners import Contenders, Examples

SETTLES = 15 * MINUTE
"""A log gives an item's first values a little after it opens."""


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
    def extras(self, history: EventHistory, everything: pd.DataFrame | None = None) -> Extras:
        """`everything` is the whole ledger, if it has been read already."""

    @abstractmethod
    def contenders(self, examples: "Examples") -> "Contenders": ...

    @abstractmethod
    def trade_offs(self, lesson: "Lesson", learned: "Learned", history: EventHistory) -> list[dict[str, float]]:
        """What each threshold would have done on the test days."""

    @abstractmethod
    def choice(self) -> str:
        """The trade-off that is in use, in words."""

    def words(self, feature: str, value: Value, spelt: Mapping[str, str]) -> str:
        return model.words(feature, value, spelt)

    def snapshots(self, facts: Facts, until: float, question: dict[str, Any]) -> Snapshots:
        items = facts.items.frame
        lives = self.lives(items, until, question)
        return snapshots.daily(lives.start, lives.end, snapshots.lots(items["reference"], "phase"))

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
        history, taken = (
            EventHistory(facts, self.schema.opened),
            self._snapshots_to_learn(facts, share, until, question),
        )
        outcome = self.labels(facts.items.frame.take(taken.rows), taken.at, question)
        self._require_enough(taken, outcome)

        progress(f"Building features for {len(outcome):,} snapshots")
        ended = facts.items.frame[list(self.schema.endings)].min(axis="columns").to_numpy()
        took = np.where(ended <= until, ended - history.opened, np.nan)
        plan, omissions = screening.plan(history, taken, outcome, took, attributes_known(self.name), site.TIME_ZONE)
        extras = self.extras(history, everything)
        dated, overlap = (
            (history.opened[taken.rows], 0) if self.splits_by_item else (taken.at, question["horizon_days"] * DAY)
        )
        lesson = training.Lesson(
            plan, taken, feature_table(history, extras, taken.rows, taken.at, plan).frame, outcome, dated, overlap
        )
        learned = training.train(lesson, self.contenders, progress)

        def contest(rival: dict[str, Any], rival_until: float) -> tuple[float, float]:
            """On the test days. If the rival has learned from those, this one is judged as fitted on them too."""
            test, theirs = taken.among(learned.test), JourneyModel.from_json(rival)
            has_seen = rival_until - question["horizon_days"] * DAY > dated[learned.test].min()
            own = learned.model.probability(lesson.table[learned.test]) if has_seen else learned.held_out
            probability = theirs.probability(feature_table(history, extras, test.rows, test.at, theirs.inputs))
            return loss(outcome[learned.test], own, test.weight), loss(outcome[learned.test], probability, test.weight)

        stated = {
            "question": question,
            "usual_rate": learned.figures["rate"],
            "trade_offs": self.trade_offs(lesson, learned, history),
        }
        return Candidate(
            learned.model.to_json() | stated, until, learned.figures | omissions | {"question": question}, contest
        )

    def _sample(self, everything: pd.DataFrame, until: float, question: dict[str, Any]) -> tuple[Facts, Floats]:
        """The facts of as many items as there is room for, and each one's chance of being chosen."""
        lives = self.lives(everything, until, question)
        share = snapshots.shares_to_keep(lives.is_positive, np.nan_to_num(lives.end - lives.start) / DAY)
        chosen = everything["lot"].to_numpy() < share
        facts = reading.facts_among(self.schema, "pk", everything.index[chosen].tolist())
        return facts.until(until), share[chosen]

    def _snapshots_to_learn(self, facts: Facts, share: Floats, until: float, question: dict[str, Any]) -> Snapshots:
        taken = self.snapshots(facts, until, question)
        if rules := self.exclusions():
            first = self.first_values(facts).adding({name: facts.items[name] for name in self.schema.text_names})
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

    def scorer(self, version: ModelVersion) -> JourneyScorer:
        return JourneyScorer(version, self)

    def score(self, facts: Facts, parameters: Parameters, moments: Sequence[float]) -> Iterator[Scores]:
        ever_open = np.zeros(len(facts), dtype=bool)
        for at in moments:
            ever_open |= self.schema.is_open(facts, at)
        trained = JourneyModel.from_json(parameters)
        history = EventHistory(facts.only(ever_open), self.schema.opened)
        extras = self.extras(history)
        for at in moments:
            yield scores_at(self, trained, history, extras, at)

    def state(self, facts: Facts, at: float, attributes: Columns, settings: Any, context: Any) -> dict[str, Array]:
        opened = facts.items[self.schema.opened]
        last_update = np.fmax(facts.last("at", facts.is_update), opened)
        return {
            "opened": opened,
            "age": at - opened,
            "silence": at - last_update,
            "updates": facts.count(facts.is_update),
            "notice": np.zeros(len(facts)),
            "tie_break": at - opened,
        }

    def about(self, snapshot: Snapshot, item: OpenItems) -> dict[str, object]:
        scorer = self.live.scorer(snapshot.version.pk if snapshot.version else None)
        if not isinstance(scorer, JourneyScorer):
            return {"course": None}
        history = EventHistory(reading.facts_among(self.schema, "pk", item.keys.tolist()), self.schema.opened)
        extras = self.extras(history)

        def probability(moments: Floats) -> Floats:
            rows = np.zeros(len(moments), np.int64)
            return scorer.model.probability(feature_table(history, extras, rows, moments, scorer.model.inputs))

        until = float(item.state.opened[0] + item.state.age[0])
        return {"course": course(history, until, probability)}

    # Judging

    def first_values(self, facts: Facts) -> Columns:
        history = EventHistory(facts, self.schema.opened)
        steps = history.steps_at(np.arange(len(facts)), history.opened + SETTLES)
        return Columns(facts.keys, {name: history.trail(name).at(steps) for name in history.names})

    def trial(self, facts: Facts, parameters: dict[str, Any], since: float, until: float) -> tuple[Floats, Flags]:
        question, scorer, history = (
            parameters["question"],
            JourneyModel.from_json(parameters),
            EventHistory(facts, self.schema.opened),
        )
        taken = self.snapshots(facts, until, question)
        dated = history.opened[taken.rows] if self.splits_by_item else taken.at
        taken = taken.among(
            np.flatnonzero((dated + question["horizon_days"] * DAY > since) & (taken.weight == 1))[
                -snapshots.MOST_SNAPSHOTS :
            ]
        )
        probability = scorer.probability(
            feature_table(history, self.extras(history), taken.rows, taken.at, scorer.inputs)
        )
        return probability, self.labels(facts.items.frame.take(taken.rows), taken.at, question)

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        opened = items[self.schema.opened].to_numpy()
        took = items[list(self.schema.endings)].min(axis="columns").to_numpy() - opened
        outcome = self.outcomes(items, at).reindex(items.index).to_numpy()
        return find_leaks(screening.cases(attributes, opened, outcome, took, site.TIME_ZONE), said={})

    def opened_on(self, row: Row) -> datetime:
        return datetime.fromtimestamp(row.opened, UTC)
