"""Choosing among kinds of model on later days, and measuring the winner on days later still."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.clock import local_times
from core.odds import expit
from core.refusal import Refusal
from core.units import HOUR
from queueing.engine.wording import duration
from queueing.journeys.ml.features import Inputs
from queueing.journeys.ml.model import AGE, JourneyModel, days_old
from queueing.journeys.ml.snapshots import Snapshots
from scoring.ml.attributes.values import auc
from scoring.ml.encoding import Encoder
from scoring.ml.fitting.learners import Contenders, Examples, slope_of
from scoring.ml.fitting.splits import LEAST_HELD_OUT, TooFewDaysError, split_by_day
from scoring.ml.fitting.undersampling import true_intercept
from scoring.ml.judging.effects import Topic, strongest
from scoring.ml.judging.metrics import Ranked, lead_over_guessing, loss, probability_figures, ranking_figures
from scoring.ml.predictors import Predictor

ROWS_FOR_EFFECTS = 5000


@dataclass(frozen=True)
class Lesson:
    plan: Inputs
    snapshots: Snapshots
    table: pd.DataFrame
    outcome: Flags
    dated: Floats
    """The time by which each row is split."""
    overlap: float
    """How far past that time its outcome reaches into the same item's later rows."""


@dataclass(frozen=True)
class Learned:
    model: JourneyModel
    figures: dict[str, Any]
    test: Flags
    held_out: Floats
    """The test rows' probabilities, from a fit that had not seen them."""

    def on_the_serving_scale(self, table: pd.DataFrame, rows: Flags) -> tuple[Floats, Floats]:
        """For some test rows: the serving model's probabilities in the held-out order, and in its own.

        A threshold is applied to the model that serves, whose scale is not that of the fit that was tested. But that
        model has seen these rows, so only the tested fit says honestly which of them come first.
        """
        serving = self.model.probability(table[self.test][rows])
        held_out = self.held_out[rows]
        places = np.searchsorted(np.sort(held_out), held_out)
        return np.sort(serving)[places], serving


def train(lesson: Lesson, contenders: Callable[[Examples], Contenders], progress: Callable[[str], None]) -> Learned:
    table, outcome, weight = lesson.table, lesson.outcome, lesson.snapshots.weight
    days = local_times(lesson.dated, lesson.plan.zone).to_numpy().astype("datetime64[D]")
    try:
        split = split_by_day(days.astype(np.int64), outcome)
    except TooFewDaysError as error:
        raise Refusal(
            "The outcomes are bunched into too few days to learn from and to check against. Load a longer history."
        ) from error
    encoder = Encoder.learn(table)
    everything = Examples(encoder.encode(table, np.float32), outcome, days_old(table), lesson.snapshots.rows)

    def before(later: Flags) -> Examples:
        """Where there are enough, without the rows whose outcome was decided on the later days."""
        clear = lesson.dated < lesson.dated[later].min() - lesson.overlap
        is_enough = min(outcome[clear].sum(), (~outcome[clear]).sum()) >= 2 * LEAST_HELD_OUT
        return everything.among(clear if is_enough else lesson.dated < lesson.dated[later].min())

    def log_odds(predictor: Predictor, rows: Flags) -> Floats:
        return predictor.log_odds(everything.matrix[rows], everything.age[rows])

    def intercept(predictor: Predictor, slope: float, rows: Flags) -> float:
        rate = float(np.average(outcome[rows], weights=weight[rows]))
        return true_intercept(slope * log_odds(predictor, rows), rate, weight[rows])

    def ranked(rows: Flags, score: Floats) -> Ranked:
        return Ranked.of(outcome[rows], score, weight[rows], lesson.snapshots.rows[rows])

    tried: dict[str, Floats] = {}
    trials, validation, test = [], split.validation, split.test
    for name, fit in contenders(before(validation)).items():
        progress(f"Trying: {name.lower()}")
        own = log_odds(predictor := fit(), validation)
        tried[name] = own
        slope = slope_of(own, outcome[validation], weight[validation])
        probability = expit(slope * own + intercept(predictor, slope, validation))
        ranking = ranking_figures(outcome[validation], own, weight[validation])
        trials.append(
            {
                "name": name,
                "loss": loss(outcome[validation], probability, weight[validation]),
                "auc": ranking["auc"],
                "slope": slope,
            }
        )
    best = min(trials, key=lambda trial: trial["loss"])

    progress("Testing on the latest days")
    predictor, slope = contenders(before(test))[best["name"]](), best["slope"]
    held_out = expit(slope * log_odds(predictor, test) + intercept(predictor, slope, validation))
    usual_rate = float(np.average(outcome[~test], weights=weight[~test]))

    progress("Fitting on all days")
    predictor = contenders(everything)[best["name"]]()
    # Rates drift, so the level is set by the later days.
    model = JourneyModel(lesson.plan, encoder, predictor, slope, intercept(predictor, slope, validation | test))
    age = table[AGE].to_numpy()
    oldest_first = auc(outcome[~test], age[~test]) > auc(outcome[~test], -age[~test])
    figures = {
        "rows": len(outcome),
        "learned_from": len(np.unique(lesson.snapshots.rows)),
        "rate": float(np.average(outcome, weights=weight)),
        "days": {name: [str(days[part].min()), str(days[part].max())] for name, part in vars(split).items()},
        "trials": trials,
        "chosen": best["name"],
        "held_out": probability_figures(outcome[test], held_out, usual_rate, weight[test]),
        "lead_over_guessing": lead_over_guessing(ranked(test, held_out), ranked(validation, tried[best["name"]])),
        "obvious_rule": ranking_figures(outcome[test], (age if oldest_first else -age)[test], weight[test]),
        "rule_title": "Oldest first" if oldest_first else "Youngest first",
        "effects": strongest(_topics(model, table.sample(min(ROWS_FOR_EFFECTS, len(table)), random_state=0))),
    }
    return Learned(model, figures, test, held_out)


def _topics(model: JourneyModel, table: pd.DataFrame) -> Iterator[Topic]:
    for term, log_odds in zip(model.encoder.terms, model.parts(table).T, strict=True):
        topic, _, name = term.name.partition("/")
        values = table[term.name]
        if topic in ("age", "silence"):
            yield Topic(topic.capitalize(), log_odds, np.expm1(values) * HOUR, duration)
        elif topic == "direction":
            yield Topic(name, log_odds, values.map({1.0: "gone up", -1.0: "gone down", 0.0: "not moved"}))
        elif topic in ("attribute", "last event"):
            yield Topic(name or "Last event", log_odds, values)
        elif topic not in ("opened", "time"):
            title = {"event": f"“{name}” events", "changes": f"Changes of {name}"}.get(
                topic, f"{topic.capitalize()} {name}"
            )
            yield Topic(title, log_odds, np.expm1(values).round())
