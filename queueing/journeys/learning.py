"""From a queue's stored history to a candidate model."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd
from django.conf import settings

from background.catalogue import Progress
from core.arrays import Flags, Floats
from core.columns import Columns
from core.refusal import Refusal
from core.units import DAY
from intake.selectors import attributes_known, kept_from_models
from queueing.engine.live import reading
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.priority import Term
from queueing.engine.schema import Schema
from queueing.journeys import ledger
from queueing.journeys.ml import screening, training
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.model import JourneyModel
from queueing.journeys.ml.snapshots import Snapshots, Spans, shares_to_keep
from queueing.journeys.ml.training_set import JourneyTrainingSet, JudgedModel
from queueing.journeys.scorer import Extras, feature_table
from scoring.ml.fitting.candidate import Candidate, Json
from scoring.ml.fitting.learners import Contenders, Examples
from scoring.ml.fitting.splits import LEAST_OF_EACH_OUTCOME
from scoring.ml.judging.metrics import loss


class Trainable(Protocol):
    """What training asks of a `JourneyQueue`, which documents each."""

    name: str
    outcome: str
    schema: Schema
    splits_by_item: bool

    @property
    def plural(self) -> str: ...

    def question(self) -> Json: ...

    def spans(self, items: pd.DataFrame, until: float, question: Json) -> Spans: ...

    def snapshots(self, facts: Facts, until: float, question: Json) -> Snapshots: ...

    def labels(self, items: pd.DataFrame, at: Floats, question: Json) -> Flags: ...

    def exclusions(self) -> list[Term]: ...

    def first_values(self, facts: Facts) -> Columns: ...

    def extras(self, history: EventHistory, everything: pd.DataFrame | None = None) -> Extras: ...

    def contenders(self, examples: Examples) -> Contenders: ...

    def trade_offs(
        self,
        training_set: JourneyTrainingSet,
        tested: JudgedModel,
        history: EventHistory,
    ) -> list[dict[str, float]]: ...


def fit(queue: Trainable, until: float, progress: Progress) -> Candidate:
    question = queue.question()
    horizon = question["horizon_days"] * DAY
    everything = ledger.read(queue.schema, until)
    facts, share = _sample(queue, everything, until, question)
    snapshots = _snapshots_to_learn(queue, facts, share, until, question)
    outcome = queue.labels(facts.items.frame.take(snapshots.rows), snapshots.at, question)
    _require_enough(queue, snapshots, outcome, question["horizon_days"])

    progress(f"Building features for {len(outcome):,} snapshots")
    history = EventHistory(facts, queue.schema.opened)
    ended = facts.items.frame[list(queue.schema.endings)].min(axis="columns").to_numpy()
    took = np.where(ended <= until, ended - history.opened, np.nan)
    said = attributes_known(queue.name)
    inputs, on_attributes = screening.choose_inputs(
        history,
        snapshots,
        outcome,
        took,
        said,
        kept_from_models(queue.name),
        settings.TIME_ZONE,
    )
    extras = queue.extras(history, everything)
    training_set = JourneyTrainingSet(
        inputs,
        snapshots,
        feature_table(history, extras, snapshots.rows, snapshots.at, inputs).frame,
        outcome,
        dated=history.opened[snapshots.rows] if queue.splits_by_item else snapshots.at,
        overlap=0 if queue.splits_by_item else horizon,
    )
    tested = training.train(training_set, queue.contenders, progress)

    def contest(rival: Json, rival_until: float) -> tuple[float, float]:
        """On the test days. If the rival has learned from those, so has the model that meets it."""
        test = snapshots.among(tested.test)
        ours = tested.held_out
        if rival_until - horizon > training_set.dated[tested.test].min():
            ours = tested.model.probability(training_set.table[tested.test])
        model = JourneyModel.from_json(rival)
        theirs = model.probability(feature_table(history, extras, test.rows, test.at, model.inputs))
        actual = outcome[tested.test]
        return loss(actual, ours, test.weight), loss(actual, theirs, test.weight)

    parameters = {
        **tested.model.to_json(),
        "question": question,
        "usual_rate": tested.figures["rate"],
        "trade_offs": queue.trade_offs(training_set, tested, history),
    }
    figures = {**tested.figures, **on_attributes, "question": question}
    return Candidate(parameters, until, figures, contest)


def _sample(
    queue: Trainable,
    everything: pd.DataFrame,
    until: float,
    question: Json,
) -> tuple[Facts, Floats]:
    """The facts of as many items as there is room for, and each one's chance of being chosen."""
    spans = queue.spans(everything, until, question)
    share = shares_to_keep(spans.is_positive, np.nan_to_num(spans.end - spans.start) / DAY)
    chosen = everything["lot"].to_numpy() < share
    facts = reading.facts_among(queue.schema, "pk", everything.index[chosen].tolist())
    return facts.until(until), share[chosen]


def _snapshots_to_learn(
    queue: Trainable,
    facts: Facts,
    share: Floats,
    until: float,
    question: Json,
) -> Snapshots:
    snapshots = queue.snapshots(facts, until, question)
    rules = queue.exclusions()
    if rules:
        fields = facts.items.only(queue.schema.shown_names)
        first_values = queue.first_values(facts).adding(fields.arrays)
        excluded = np.any([rule.applies(facts.items, first_values) for rule in rules], axis=0)
        snapshots = snapshots.among(~excluded[snapshots.rows])
    chance = share[snapshots.rows]
    return replace(snapshots, weight=snapshots.weight / chance, items=1 / chance)


def _require_enough(queue: Trainable, snapshots: Snapshots, outcome: Flags, days: float) -> None:
    positives = len(np.unique(snapshots.rows[outcome]))
    others = len(np.unique(snapshots.rows)) - positives
    if min(positives, others) < LEAST_OF_EACH_OUTCOME:
        age = "a day" if days == 1 else f"{days:g} days"
        raise Refusal(
            f"There is too little history to learn from. It takes {LEAST_OF_EACH_OUTCOME} "
            f"{queue.plural} that {queue.outcome} and {LEAST_OF_EACH_OUTCOME} that did not, "
            f"all more than {age} old. So far it can use {positives:,} that "
            f"did and {others:,} that did not. Until there is a model, the rules set the order."
        )
