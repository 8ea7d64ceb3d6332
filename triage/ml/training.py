"""Learning from verdicts. Every figure comes from fits that had not seen the items that they are judged on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.odds import expit
from core.refusal import Refusal
from scoring.ml.attributes.values import auc
from scoring.ml.encoding import Encoder
from scoring.ml.fitting.candidate import Candidate
from scoring.ml.fitting.learners import as_trees, boost, fit_linear
from scoring.ml.judging.effects import Topic, strongest
from scoring.ml.judging.metrics import Ranked, lead_over_guessing, loss, probability_figures, ranking_figures
from scoring.ml.predictors import Mean, Predictor
from triage.ml.calibration import Curve
from triage.ml.history import History
from triage.ml.model import Learned, QualityModel, Readings, Scanner, as_chance, believable, cells_of
from triage.ml.readings import choose, leaks_in
from triage.ml.sampling import folds_of

LEAST_OF_EACH_OUTCOME = 20
RECENT_ITEMS = 1000
UNSCANNED_SHARE = 0.25
"""Below this, an item with no score is a failed scan, and not the work of a line that has no scanner."""
PENALTY = 3.0
TREES = {
    "max_depth": 6,
    "eta": 0.06,
    "min_child_weight": 2,
    "lambda": 5,
    "subsample": 0.6,
    "colsample_bynode": 0.4,
    "max_bin": 64,
}
ROUNDS = (30, 60, 100, 160, 240)
LOGISTIC, BOOSTED, BOTH = "Logistic regression", "Boosted trees", "The mean of both"
ROWS_EXPLAINED = 3000
BEYOND_DOUBT = 7
"""In standard errors, which pooled folds understate by more than a third."""


@dataclass(frozen=True)
class Lesson:
    """A model of the attributes, with its held-out chances and the best single reading for comparison."""

    learned: Learned
    chance: pd.Series
    one_reading: pd.Series
    figures: dict[str, Any]
    lead_over_guessing: float


def train(history: History, said: Mapping[str, str], zone: str, progress: Callable[[str], None]) -> Candidate:
    """`said` holds what admins have said about when attributes are known."""
    verdicts = history.verdicts
    if not _is_enough(verdicts):
        raise Refusal(
            f"There are too few verdicts to learn from. Training needs {LEAST_OF_EACH_OUTCOME} good and "
            f"{LEAST_OF_EACH_OUTCOME} bad items, returns aside, and there are {(~verdicts['is_bad']).sum():,} good "
            f"and {verdicts['is_bad'].sum():,} bad."
        )
    scanned = verdicts.dropna(subset="score")
    scanner = _calibrate(scanned) if _is_enough(scanned) else None
    figures: dict[str, Any] = {"leaks": {}, "left_out": {}, "used": [], "scanned": len(scanned) if scanner else 0}
    recent, lesson = history.latest.tail(RECENT_ITEMS), None
    if scanner is None or (recent["score"].isna() & ~recent["score_unreadable"]).mean() >= UNSCANNED_SHARE:
        everything = pd.concat([verdicts, history.latest[~history.latest["has_outcome"]]], ignore_index=True)
        figures["leaks"] = leaks_in(everything, cells_of(everything), said, zone)
        described = verdicts[verdicts["attributes"].map(bool)]
        readings, figures["left_out"] = choose(described, figures["leaks"])
        if readings.names and _is_enough(described):
            lesson = _learn(described, readings, progress)
            figures |= lesson.figures
    if scanner is None and lesson is None:
        left_out = "".join(f" {name}: {why}" for name, why in (figures["leaks"] | figures["left_out"]).items())
        raise Refusal(f"Too few items with a verdict have a scanner score, or an attribute to learn from.{left_out}")

    chance, rule = (lesson.chance, lesson.one_reading) if lesson else (pd.Series(dtype=float),) * 2
    leads = [lesson.lead_over_guessing] if lesson else []
    if scanner:
        ranked = Ranked.of(scanned["is_bad"].to_numpy(), -scanned["score"].to_numpy(), scanned["weight"].to_numpy())
        leads.append(lead_over_guessing(ranked))
        chance = scanner.score(scanned)["chance"].combine_first(chance)
        # The two scales have nothing in common but their order.
        rule = scanned["score"].rank(ascending=False, pct=True).combine_first(rule.rank(pct=True))
    judged = verdicts.loc[chance.index]
    is_bad, weight = judged["is_bad"].to_numpy(), judged["weight"].to_numpy()
    figures |= {
        "question": [scanner is not None, lesson is not None],
        "rows": len(judged),
        "audits": int((weight > 1).sum()),
        "held_out": probability_figures(is_bad, 1 - chance.to_numpy(), np.average(is_bad, weights=weight), weight),
        "lead_over_guessing": max(leads),
        "obvious_rule": ranking_figures(is_bad, rule[chance.index].to_numpy(), weight),
    }

    def contest(rival: dict[str, Any], rival_until: float) -> tuple[float, float]:
        """Each model scores every verdict as if it had not seen it."""
        theirs = QualityModel.from_json(rival).score(judged, unseen=True)["chance"].to_numpy()
        theirs = np.where(np.isnan(theirs), np.average(~is_bad, weights=weight), theirs)
        return loss(~is_bad, chance.to_numpy(), weight), loss(~is_bad, theirs, weight)

    return Candidate(
        QualityModel(scanner, lesson.learned if lesson else None).to_json(), history.until, figures, contest
    )


def _is_enough(verdicts: pd.DataFrame) -> bool:
    return bool(min(verdicts["is_bad"].sum(), (~verdicts["is_bad"]).sum()) >= LEAST_OF_EACH_OUTCOME)


def _calibrate(verdicts: pd.DataFrame) -> Scanner:
    scores, good, weight = verdicts["score"].to_numpy(), ~verdicts["is_bad"].to_numpy(), verdicts["weight"].to_numpy()
    return Scanner(Curve.choose(scores, good, weight, folds_of(verdicts), any_scale=True), believable(scores))


def _learn(verdicts: pd.DataFrame, readings: Readings, progress: Callable[[str], None]) -> Lesson:
    features = readings.features(cells_of(verdicts, readings.names))
    encoder, folds = Encoder.learn(features), folds_of(verdicts)
    matrix, good, weight = encoder.encode(features), ~verdicts["is_bad"].to_numpy(), verdicts["weight"].to_numpy()
    tempered = _tempered(weight)

    def error(log_odds: Floats) -> float:
        straight = fit_linear(log_odds[:, None], good, 1.0, weight)
        return loss(good, expit(straight.log_odds(log_odds[:, None], weight)), weight)

    progress(f"Trying models on {len(verdicts):,} verdicts")
    linear, by_rounds = _unseen_log_odds(matrix, good, tempered, folds)
    rounds = min(ROUNDS, key=lambda count: error(by_rounds[count]))
    contenders = {LOGISTIC: linear, BOOSTED: by_rounds[rounds], BOTH: (linear + by_rounds[rounds]) / 2}
    errors = {name: error(log_odds) for name, log_odds in contenders.items()}
    chosen = min(errors, key=errors.__getitem__)

    progress("Fitting on all of them")
    members: list[Predictor] = []
    if chosen != BOOSTED:
        members.append(fit_linear(matrix, good, PENALTY, tempered))
    if chosen != LOGISTIC:
        members.append(as_trees(boost(matrix, good, TREES, rounds, tempered)))
    curve = Curve.choose(contenders[chosen], good, weight, folds)
    chance = pd.Series(as_chance(curve(contenders[chosen])), index=verdicts.index)
    held_out = dict(zip(verdicts["reference"], chance.tolist(), strict=True))
    learned = Learned(readings, encoder, Mean(members), curve, held_out)

    shown = features.tail(ROWS_EXPLAINED)
    topics = (Topic(name, -part.to_numpy(), shown[name]) for name, part in learned.parts(shown).items())
    name, one_reading = _best_single(features, ~good)
    figures = {
        "used": readings.names,
        "optional": sorted({*readings.names} - {*readings.required_since}),
        "chosen": chosen,
        "trials": [{"name": name, "loss": own} for name, own in errors.items()],
        "effects": strongest(topics),
        "best_reading": name,
    }
    lead = lead_over_guessing(Ranked.of(good, contenders[chosen], weight))
    if lead < BEYOND_DOUBT:
        lead = lead_fold_by_fold(matrix, good, weight, folds)
    return Lesson(learned, chance, one_reading, figures, lead)


def lead_fold_by_fold(matrix: Floats, good: Flags, weight: Floats, folds: Integers) -> float:
    """Folds that have learned from each other share their luck. Judged by the earlier ones alone, they do not."""
    periods, tempered = [], _tempered(weight)
    for fold in np.unique(folds)[1:]:
        seen, judged = folds < fold, folds == fold
        if all(good[rows].any() and not good[rows].all() for rows in (seen, judged)):
            linear = fit_linear(matrix[seen], good[seen], PENALTY, tempered[seen])
            booster = boost(matrix[seen], good[seen], TREES, ROUNDS[0], tempered[seen])
            log_odds = linear.log_odds(matrix[judged], tempered[judged])
            log_odds = log_odds + booster.inplace_predict(matrix[judged], predict_type="margin")
            periods.append(Ranked.of(good[judged], log_odds, weight[judged]))
    return lead_over_guessing(*periods) if periods else 0.0


def _tempered(weight: Floats) -> Floats:
    """At their full weight a few audits would shape the whole fit. Choosing and calibrating use it in full."""
    return np.asarray(np.sqrt(weight) / np.sqrt(weight).mean())


def _unseen_log_odds(matrix: Floats, good: Flags, weight: Floats, folds: Integers) -> tuple[Floats, dict[int, Floats]]:
    """Those of the logistic model, and those of the trees after each number of rounds."""
    linear, by_rounds = np.empty(len(good)), {count: np.empty(len(good)) for count in ROUNDS}
    for fold in np.unique(folds):
        seen, unseen = folds != fold, matrix[folds == fold]
        linear[~seen] = fit_linear(matrix[seen], good[seen], PENALTY, weight[seen]).log_odds(unseen, weight[~seen])
        booster = boost(matrix[seen], good[seen], TREES, ROUNDS[-1], weight[seen])
        for count, log_odds in by_rounds.items():
            log_odds[~seen] = booster.inplace_predict(unseen, iteration_range=(0, count), predict_type="margin")
    return linear, by_rounds


def _best_single(features: pd.DataFrame, is_bad: Flags) -> tuple[str, pd.Series]:
    """The obvious rule is a limit on one reading. Higher means worse in what this returns."""
    risks = {}
    for name, column in features.items():
        if pd.api.types.is_float_dtype(column):
            filled = column.fillna(column.median())
            risks[name] = filled if auc(is_bad, filled.to_numpy()) > 0.5 else -filled  # noqa: PLR2004
        else:
            risks[name] = pd.Series(is_bad, column.index).groupby(column, dropna=False).transform("mean")
    return max(risks.items(), key=lambda named: auc(is_bad, named[1].to_numpy()))
