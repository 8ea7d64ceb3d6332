"""Training the late-order model, and measuring it on days that it did not learn from."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.columns import Columns
from core.refusal import Refusal
from core.units import DAY
from queueing.orders.ml.model import LateModel
from queueing.orders.ml.training_set import OrderTrainingSet
from queueing.orders.risk.model import RiskNow
from queueing.orders.risk.training import RiskNowFitter
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.encoding import LEAST_ROWS_PER_VALUE
from scoring.ml.fitting.alternatives import compare
from scoring.ml.fitting.candidate import Candidate, Json
from scoring.ml.fitting.splits import LEAST_HELD_OUT
from scoring.ml.fitting.threads import one_thread
from scoring.ml.fitting.undersampling import Fitter, Recipe
from scoring.ml.formula import Formula
from scoring.ml.judging.effects import strongest
from scoring.ml.judging.estimates import ONCE_IN_A_HUNDRED
from scoring.ml.judging.held_out import (
    HeldOutAuc,
    held_out_figures,
    lead_over_guessing,
    walk_forward,
)
from scoring.ml.judging.metrics import loss

RATIOS = (1, 3, 10)
PENALTIES = (3.0, 30.0, 300.0)
BEYOND_DOUBT = 3.5
"""In standard errors."""
FOLDS = 4
PERIODS_BEGIN = (0.4, 0.6, 0.8)
MONTH = "month/placed"
MOST_OF_A_YEAR = 330 * DAY
MONTHS_THAT_MUST_RECUR = 0.9
MONTH_MUST_GAIN = 0.01


@dataclass(frozen=True)
class Attempt:
    recipe: Recipe
    with_month: bool
    loss: float

    @property
    def handicapped_loss(self) -> float:
        return self.loss * (1 + MONTH_MUST_GAIN) if self.with_month else self.loss


@one_thread()
def train(
    orders: OrderTrainingSet, sightings: Columns, progress: Callable[[str], None]
) -> Candidate:
    facts = orders.facts
    rows = orders.rows
    late = orders.late
    test = orders.split.test

    progress("Choosing how far to undersample")
    attempts = _attempts(orders)
    best = min(attempts, key=lambda attempt: attempt.handicapped_loss)
    table = _table(orders, with_month=best.with_month)

    def fit_on(seen: Flags) -> Formula:
        return Fitter(table[seen], late[seen]).fit(best.recipe)

    progress("Testing on the latest days")
    fitter = Fitter(table[~test], late[~test])
    tested = fitter.fit(best.recipe).probability(table)
    held_out = tested[test]
    lead = _lead_over_guessing(
        orders, held_out, lambda seen, judged: fit_on(seen).probability(table[judged])
    )
    # Time running out can be worth knowing even where nothing at placement is.
    is_flat = lead <= ONCE_IN_A_HUNDRED

    def to_serve(seen: Flags) -> Formula:
        return fit_on(seen).flattened(float(late[seen].mean())) if is_flat else fit_on(seen)

    progress("Learning how risk moves as the deadline nears")
    folds = _folds(test)
    if is_flat:
        tested = np.full(len(late), late[~test].mean())
        out_of_fold = tested
    else:
        out_of_fold = tested.copy()
        out_of_fold[~test] = fitter.out_of_fold(best.recipe, folds[~test])
    del fitter
    risk_now = RiskNowFitter(sightings, late, out_of_fold, folds, orders.inputs.categories)
    tested_now = risk_now.fit(~test, tested)
    if is_flat:
        lead = risk_now.lead_over_guessing(tested_now, test, tested)

    progress("Fitting on all days")
    everything = np.ones(len(late), dtype=bool)
    model = LateModel(orders.inputs, to_serve(everything), usual_rate=float(late.mean()))
    served = model.formula.probability(table)
    served_now = risk_now.fit(everything, served)
    attributes = facts.attributes.only(orders.on_attributes["used"]).take(rows)
    figures = {
        "rows": len(rows),
        "rate": model.usual_rate,
        "days": orders.split.periods,
        "chosen": asdict(best),
        "trials": [asdict(attempt) for attempt in attempts],
        **held_out_figures(
            late[test],
            held_out,
            obvious_rule=-orders.table["lead time/log hours"].to_numpy()[test],
            usual_rate=float(late[~test].mean()),
            lead=lead,
        ),
        "risk_now": risk_now.figures(tested_now, test, tested),
        "is_flat": is_flat,
        **orders.on_attributes,
        "excluded": orders.excluded,
        "effects": strongest(model.topics(table, attributes.frame)),
    }

    def error(judged: Flags, at_placement: Floats, now: RiskNow) -> float:
        return loss(late[judged], at_placement[judged]) + risk_now.loss(now, judged, at_placement)

    def contest(rival: Json, rival_until: float) -> tuple[float, float]:
        """On days that neither has learned from, or the one with more to memorise would win."""
        judged = test & (orders.due_at > rival_until)
        if rarer_count(late[judged]) >= LEAST_HELD_OUT:
            ours = to_serve(~judged).probability(table)
            our_error = error(judged, ours, risk_now.fit(~judged, ours))
        else:
            # Too little is new, so both are judged on the test days, which both have mostly seen.
            judged = test
            our_error = error(judged, served, served_now)
        keys = facts.keys[rows[judged]]
        scores = LateModel.from_json(rival).score_among(facts, np.isin(facts.keys, keys))
        theirs = scores.of(facts.keys[rows], "probability")
        return our_error, error(judged, theirs, RiskNow.of_version(rival))

    parameters = model.to_json() | {"risk_now": served_now.to_json()}
    return Candidate(parameters, orders.until, figures, contest)


@one_thread()
def alternatives(orders: OrderTrainingSet, figures: Json, progress: Callable[[str], None]) -> Json:
    """On a version's own test days, although orders loaded since may have moved the usual split."""
    chosen = figures["chosen"]
    first, last = np.array(figures["days"]["test"], dtype="datetime64[D]").astype(np.int64)
    known = orders.split.days <= last
    table = _table(orders, with_month=chosen["with_month"])[known]
    late = orders.late[known]
    test = orders.split.days[known] >= first
    if not rarer_count(late[test]) or not rarer_count(late[~test]):
        raise Refusal(
            (
                "The data for those days has changed too much to compare on. "
                "Train a new version first."
            ),
        )
    rows = list(compare(table, late, test, Recipe(**chosen["recipe"]), progress))
    return {"rows": rows, "orders": len(late), "orders_in_training": figures["rows"]}


def _folds(test: Flags) -> Integers:
    """Runs of orders by deadline, because neighbours share their luck. The test days come last."""
    earlier = np.arange(len(test)) * FOLDS // np.count_nonzero(~test)
    return np.where(test, FOLDS, earlier)


def _table(orders: OrderTrainingSet, *, with_month: bool) -> pd.DataFrame:
    return orders.table if with_month else orders.table.drop(columns=MONTH)


def _attempts(orders: OrderTrainingSet) -> list[Attempt]:
    """Each recipe's loss on the validation days, and then the best one's with the month added."""
    split = orders.split
    validation = orders.table[split.validation]

    def try_each(recipes: list[Recipe], *, with_month: bool) -> list[Attempt]:
        fitter = Fitter(_table(orders, with_month=with_month)[split.fit], orders.late[split.fit])
        attempts = []
        for recipe in recipes:
            probability = fitter.fit(recipe).probability(validation)
            attempts.append(
                Attempt(recipe, with_month, loss(orders.late[split.validation], probability)),
            )
        return attempts

    recipes = [Recipe(ratio, penalty) for ratio, penalty in product(RATIOS, PENALTIES)]
    attempts = try_each(recipes, with_month=False)
    if _months_recur(orders):
        best = min(attempts, key=lambda attempt: attempt.loss)
        attempts += try_each([best.recipe], with_month=True)
    return attempts


def _months_recur(orders: OrderTrainingSet) -> bool:
    """Whether the validation months were seen in an earlier year.

    Otherwise the month would seem to help just by remembering how this very season began.
    """
    split = orders.split
    month = orders.table[MONTH]
    placed = orders.facts.items.placed_at[orders.rows]
    is_a_year_earlier = placed < placed[split.validation].max() - MOST_OF_A_YEAR
    counts = month[split.fit & is_a_year_earlier].value_counts()
    seen = counts.index[counts >= LEAST_ROWS_PER_VALUE]
    return bool(month[split.validation].isin(seen).mean() >= MONTHS_THAT_MUST_RECUR)


def _lead_over_guessing(
    orders: OrderTrainingSet,
    held_out: Floats,
    fit_and_score: Callable[[Flags, Flags], Floats],
) -> float:
    """A short history's test days hold too few late orders to tell. Earlier periods then help."""
    split = orders.split
    on_test_days = HeldOutAuc.of(orders.late[split.test], held_out)
    if lead_over_guessing(on_test_days) > BEYOND_DOUBT:
        return lead_over_guessing(on_test_days)
    starts = [*np.quantile(split.days[~split.test], PERIODS_BEGIN), split.days[split.test].min()]
    earlier = walk_forward(
        orders.late,
        period_of_row=np.searchsorted(starts, split.days, side="right"),
        periods=range(1, len(starts)),
        fit_and_score=fit_and_score,
        least_to_fit=LEAST_HELD_OUT,
    )
    return lead_over_guessing(on_test_days, *earlier)
