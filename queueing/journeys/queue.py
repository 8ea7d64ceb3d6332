"""The queue of items whose chances change as they go.

A job says how its items end, and what else it knows of them.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from django.conf import settings as site
from django.urls import reverse

from background.catalogue import Progress
from core.arrays import Flags, Floats
from core.columns import Array, Columns, NamedRow
from core.units import DAY, MINUTE
from queueing.engine.definition import Parameters
from queueing.engine.live import reading
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.worktime.clocks import WorkClocks
from queueing.journeys.activity import only_reassigns
from queueing.journeys.course import course
from queueing.journeys.ml import screening, snapshots
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.model import JourneyModel
from queueing.journeys.ml.snapshots import Snapshots, Spans
from queueing.journeys.ml.training_set import JourneyTrainingSet, JudgedModel
from queueing.journeys.scorer import Extras, JourneyScorer, feature_table, scores_at
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.fitting.candidate import Candidate
from scoring.registry.jobs import Figure
from scoring.registry.models import ModelVersion

if TYPE_CHECKING:
    from scoring.ml.fitting.learners import Contenders, Examples

SETTLES = 15 * MINUTE
"""A log gives an item's first values a little after it opens."""

FINISHED_LATELY = 8 * DAY
"""Commands and replays read only items that ended so recently, as there can be millions."""


class JourneyQueue(Queue):
    evolves = True
    same_within = 0.02
    figures_template = "queueing/journeys/_figures.html"
    detail_template = "queueing/journeys/_course.html"
    detail_heading = "Its score over time"
    clock_heading = "Age"
    splits_by_item: bool
    """Whether fitting and testing are split by items' arrival, and not by their snapshots."""

    @abstractmethod
    def question(self) -> dict[str, Any]:
        """The settings that say what is predicted. A model keeps those that it was trained with."""

    @abstractmethod
    def spans(self, items: pd.DataFrame, until: float, question: dict[str, Any]) -> Spans: ...

    @abstractmethod
    def labels(self, items: pd.DataFrame, at: Floats, question: dict[str, Any]) -> Flags:
        """The outcome of each item, as asked at its moment."""

    @abstractmethod
    def extras(self, history: EventHistory, everything: pd.DataFrame | None = None) -> Extras:
        """`everything` is the whole ledger, if it has been read already."""

    @abstractmethod
    def contenders(self, examples: "Examples") -> "Contenders": ...

    @abstractmethod
    def trade_offs(
        self, training_set: JourneyTrainingSet, tested: JudgedModel, history: EventHistory
    ) -> list[dict[str, float]]:
        """What each threshold would have done on the test days."""

    @abstractmethod
    def choice(self) -> str:
        """The trade-off that is in use, in words."""

    @abstractmethod
    def count_words(self, feature: str, count: int) -> str:
        """One of its `extras`, as a fact about an item."""

    def snapshots(self, facts: Facts, until: float, question: dict[str, Any]) -> Snapshots:
        items = facts.items.frame
        spans = self.spans(items, until, question)
        taken = snapshots.daily(spans.start, spans.end, snapshots.lots(items["reference"], "phase"))
        return taken.among(~facts.are_yet_to_reopen(taken.rows, taken.at))

    def other_moments(self, opened: Floats, at: float) -> dict[str, Floats]:
        """When each of the schema's other scores is taken. NaN where there is none."""
        return {"earlier_probability": np.where(opened <= at - DAY, at - DAY, np.nan)}

    # Training

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        # Processes that never train are spared importing scikit-learn.
        from queueing.journeys import learning  # noqa: PLC0415

        progress(f"Reading the {self.name}")
        return learning.fit(self, self.record_ends(at.timestamp()), progress)

    # Scoring

    def facts_since(self, moment: float) -> Facts:
        return reading.facts_between(self.schema, moment - FINISHED_LATELY)

    def scorer(self, version: ModelVersion) -> JourneyScorer:
        return JourneyScorer(version, self)

    def score(
        self, facts: Facts, parameters: Parameters, moments: Sequence[float]
    ) -> Iterator[Scores]:
        ever_open = np.zeros(len(facts), dtype=bool)
        for at in moments:
            ever_open |= self.schema.is_open(facts, at)
        trained = JourneyModel.from_json(parameters)
        history = EventHistory(facts.only(ever_open), self.schema.opened)
        extras = self.extras(history)
        for at in moments:
            yield scores_at(self, trained, history, extras, at)

    def state(
        self, facts: Facts, at: float, attributes: Columns, settings: Any, context: Any
    ) -> dict[str, Array]:
        clocks = WorkClocks(facts, at)
        reassigns = only_reassigns(facts)
        is_activity = facts.is_update & ~reassigns
        last_update = np.fmax(facts.last("at", is_activity), clocks.opened)
        return self.on_the_clock(facts, clocks) | {
            "opened": clocks.opened,
            "assignee": facts.overlaid(facts.items.assignee, facts.events.assignee),
            "silence": clocks.since(last_update),
            "updates": facts.count(is_activity),
            "reassignments": facts.count(reassigns),
            "notice": np.zeros(len(facts)),
            "tie_break": at - clocks.opened,
        }

    def on_the_clock(self, facts: Facts, clocks: WorkClocks) -> dict[str, Array]:
        """The part of the state that is lengths of time."""
        return dict(clocks.ages())

    def counts_on_the_board(self, listed: str, view: str) -> list[Figure]:
        """How many are in the first tab, which the words name, and how many of them in a view."""
        if not self.schema.items.exists():
            return []
        ranking = self.live.current().main
        in_view = ranking.where(self.views[view].holds).sum()
        board = f"{self.name}:board"
        tab = {"tab": self.tabs[0].key}
        title = self.views[view].title.lower()
        return [
            Figure(f"{len(ranking):,} {listed}", reverse(board, query=tab)),
            Figure(f"{in_view:,} {title}", reverse(board, query=tab | {"view": view})),
        ]

    def about(self, snapshot: Snapshot, item: OpenItems) -> dict[str, object]:
        scorer = self.live.scorer(snapshot.version.pk if snapshot.version else None)
        if not isinstance(scorer, JourneyScorer):
            return {"course": None}
        facts = reading.facts_among(self.schema, "pk", item.keys.tolist())
        history = EventHistory(facts, self.schema.opened)
        extras = self.extras(history)

        def probability(moments: Floats) -> Floats:
            rows = np.zeros(len(moments), np.int64)
            table = feature_table(history, extras, rows, moments, scorer.model.inputs)
            return scorer.model.probability(table)

        until = snapshot.known_at
        return {"course": course(history, until, probability)}

    # Judging

    def first_values(self, facts: Facts) -> Columns:
        history = EventHistory(facts, self.schema.opened)
        steps = history.steps_at(np.arange(len(facts)), history.opened + SETTLES)
        return Columns(facts.keys, {name: history.trail(name).at(steps) for name in history.names})

    def predictions_and_outcomes(
        self, facts: Facts, parameters: dict[str, Any], since: float, until: float
    ) -> tuple[Floats, Flags]:
        question = parameters["question"]
        trained = JourneyModel.from_json(parameters)
        history = EventHistory(facts, self.schema.opened)
        taken = self.snapshots(facts, until, question)
        dated = history.opened[taken.rows] if self.splits_by_item else taken.at
        is_recent = dated + question["horizon_days"] * DAY > since
        daily = np.flatnonzero(is_recent & (taken.weight == 1))
        taken = taken.among(daily[-snapshots.MOST_SNAPSHOTS :])
        table = feature_table(history, self.extras(history), taken.rows, taken.at, trained.inputs)
        outcome = self.labels(facts.items.frame.take(taken.rows), taken.at, question)
        return trained.probability(table), outcome

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        opened = items[self.schema.opened].to_numpy()
        took = items[list(self.schema.endings)].min(axis="columns").to_numpy() - opened
        outcome = self.outcomes(items, at).reindex(items.index).to_numpy()
        cases = screening.cases(attributes, opened, outcome, took, site.TIME_ZONE)
        return find_leaks(cases, said={})

    def opened_on(self, row: NamedRow) -> datetime:
        return datetime.fromtimestamp(row.opened, UTC)
