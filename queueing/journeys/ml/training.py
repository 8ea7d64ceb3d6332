"""Choosing among kinds of model on later days, and measuring the winner on days later still."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.odds import expit
from core.refusal import Refusal
from core.units import HOUR
from queueing.engine.wording import duration
from queueing.journeys.ml.model import AGE, JourneyModel, Record, days_old
from queueing.journeys.ml.training_set import JourneyTrainingSet, JudgedModel
from scoring.ml.attributes.strength import GUESSING, auc, rarer_count
from scoring.ml.encoding import Category, Encoder
from scoring.ml.fitting.learners import Contenders, Examples, slope_of
from scoring.ml.fitting.splits import LEAST_TO_FIT, Split, TooFewDaysError, days_of, split_by_day
from scoring.ml.fitting.threads import one_thread
from scoring.ml.fitting.undersampling import true_intercept
from scoring.ml.judging.effects import Topic, strongest
from scoring.ml.judging.held_out import HeldOutAuc, held_out_figures, lead_over_guessing
from scoring.ml.judging.metrics import loss
from scoring.ml.predictors import Predictor

ROWS_FOR_EFFECTS = 5000
LEAST_ITEMS_TO_QUOTE = 10
DIRECTIONS = {1.0: "gone up", -1.0: "gone down", 0.0: "not moved"}


@dataclass(frozen=True)
class Attempt:
    """How one kind of model did on the validation days."""

    name: str
    loss: float
    ranking: HeldOutAuc
    slope: float

    def to_json(self) -> dict[str, str | float]:
        return {"name": self.name, "loss": self.loss, "auc": self.ranking.auc, "slope": self.slope}


class EncodedSet:
    """A training set as a matrix, and what can be measured on some of its rows."""

    def __init__(self, training_set: JourneyTrainingSet) -> None:
        table = training_set.table
        self._set = training_set
        self.outcome = training_set.outcome
        self.weight = training_set.snapshots.weight
        self.encoder = Encoder.learn(table)
        matrix = self.encoder.encode(table, np.float32)
        self.examples = Examples(matrix, self.outcome, days_old(table), training_set.snapshots.rows)

    def before(self, later: Flags) -> Examples:
        """Where there are enough, without the rows whose outcome was decided on the later days."""
        dated = self._set.dated
        start = dated[later].min()
        is_clear = dated < start - self._set.overlap
        if rarer_count(self.outcome[is_clear]) >= LEAST_TO_FIT:
            return self.examples.among(is_clear)
        return self.examples.among(dated < start)

    def log_odds(self, predictor: Predictor, rows: Flags) -> Floats:
        return predictor.log_odds(self.examples.matrix[rows], self.examples.age[rows])

    def rate(self, rows: Flags) -> float:
        return float(np.average(self.outcome[rows], weights=self.weight[rows]))

    def intercept(self, predictor: Predictor, slope: float, rows: Flags) -> float:
        log_odds = slope * self.log_odds(predictor, rows)
        return true_intercept(log_odds, self.rate(rows), self.weight[rows])

    def ranking(self, score: Floats, rows: Flags) -> HeldOutAuc:
        return HeldOutAuc.of(self.outcome[rows], score, self.weight[rows], self.examples.item[rows])

    def attempt(self, name: str, predictor: Predictor, rows: Flags) -> Attempt:
        outcome = self.outcome[rows]
        weight = self.weight[rows]
        log_odds = self.log_odds(predictor, rows)
        slope = slope_of(log_odds, outcome, weight)
        intercept = true_intercept(slope * log_odds, self.rate(rows), weight)
        probability = expit(slope * log_odds + intercept)
        return Attempt(
            name,
            loss(outcome, probability, weight),
            self.ranking(log_odds, rows),
            slope,
        )


@one_thread()
def train(
    training_set: JourneyTrainingSet,
    contenders: Callable[[Examples], Contenders],
    progress: Callable[[str], None],
) -> JudgedModel:
    split = _split(training_set)
    test = split.test
    encoded = EncodedSet(training_set)

    attempts = []
    for name, fit in contenders(encoded.before(split.validation)).items():
        progress(f"Trying: {name.lower()}")
        attempts.append(encoded.attempt(name, fit(), split.validation))
    best = min(attempts, key=lambda attempt: attempt.loss)

    progress("Testing on the latest days")
    tested = contenders(encoded.before(test))[best.name]()
    intercept = encoded.intercept(tested, best.slope, split.validation)
    held_out = expit(best.slope * encoded.log_odds(tested, test) + intercept)

    progress("Fitting on all days")
    predictor = contenders(encoded.examples)[best.name]()
    # Rates drift, so the level is set by the later days.
    intercept = encoded.intercept(predictor, best.slope, split.validation | test)
    record = _record(training_set, encoded.encoder)
    model = JourneyModel(
        training_set.inputs, encoded.encoder, predictor, best.slope, intercept, record
    )

    table = training_set.table
    outcome = training_set.outcome
    age = table[AGE].to_numpy()
    oldest_first = auc(outcome[~test], age[~test]) > GUESSING
    explained = table.sample(min(ROWS_FOR_EFFECTS, len(table)), random_state=0)
    figures = {
        "rows": len(outcome),
        "learned_from": len(np.unique(training_set.snapshots.rows)),
        "rate": float(np.average(outcome, weights=encoded.weight)),
        "days": split.periods,
        "trials": [attempt.to_json() for attempt in attempts],
        "chosen": best.name,
        **held_out_figures(
            outcome[test],
            held_out,
            obvious_rule=age[test] if oldest_first else -age[test],
            usual_rate=encoded.rate(~test),
            lead=lead_over_guessing(encoded.ranking(held_out, test), best.ranking),
            weight=encoded.weight[test],
        ),
        "rule_title": "Oldest first" if oldest_first else "Youngest first",
        "effects": strongest(_topics(model, explained)),
    }
    return JudgedModel(model, figures, test, held_out)


def _split(training_set: JourneyTrainingSet) -> Split:
    days = days_of(training_set.dated, training_set.inputs.zone)
    try:
        return split_by_day(days, training_set.outcome)
    except TooFewDaysError as error:
        raise Refusal(
            (
                "The outcomes are bunched into too few days to learn from and to check against. "
                "Load a longer history."
            ),
        ) from error


def _record(training_set: JourneyTrainingSet, encoder: Encoder) -> Record:
    weight = training_set.snapshots.weight
    item = training_set.snapshots.rows
    outcome = training_set.outcome
    by_value: dict[str, dict[str, float]] = {}
    for term in encoder.terms:
        if not isinstance(term, Category) or term.name.startswith("opened/"):
            continue
        column = training_set.table[term.name]
        rows_with = {value: (column == value).to_numpy() for value in term.values}
        rows_with[""] = column.isna().to_numpy()
        by_value[term.name] = {
            value: float(np.average(outcome[rows], weights=weight[rows]))
            for value, rows in rows_with.items()
            if len(np.unique(item[rows])) >= LEAST_ITEMS_TO_QUOTE
        }
    return Record(float(np.average(outcome, weights=weight)), by_value)


def _topics(model: JourneyModel, table: pd.DataFrame) -> Iterator[Topic]:
    for term, log_odds in zip(model.encoder.terms, model.parts(table).T, strict=True):
        topic, _, name = term.name.partition("/")
        values = table[term.name]
        if topic in ("age", "silence"):
            yield Topic(topic.capitalize(), log_odds, np.expm1(values) * HOUR, duration)
        elif topic == "direction":
            yield Topic(name, log_odds, values.map(DIRECTIONS))
        elif topic in ("attribute", "last event"):
            yield Topic(name or "Last event", log_odds, values)
        elif topic not in ("opened", "time"):
            yield Topic(_title_of_count(topic, name), log_odds, np.expm1(values).round())


def _title_of_count(topic: str, name: str) -> str:
    if topic == "event":
        return f"“{name}” events"
    if topic == "changes":
        return f"Changes of {name}"
    return f"{topic.capitalize()} {name}"
