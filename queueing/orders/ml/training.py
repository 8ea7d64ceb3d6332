"""Training the late-order model, and measuring it on days that it did not learn from."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats
from core.refusal import Refusal
from core.units import DAY
from queueing.orders.ml.model import LateModel
from queueing.orders.ml.training_set import OrderTrainingSet
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.encoding import LEAST_ROWS_PER_VALUE
from scoring.ml.fitting.alternatives import compare
from scoring.ml.fitting.candidate import Candidate, Json
from scoring.ml.fitting.splits import LEAST_HELD_OUT
from scoring.ml.fitting.threads import one_thread
from scoring.ml.fitting.undersampling import Fitter, Recipe
from scoring.ml.judging.effects import strongest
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
PERIODS_BEGIN = (0.4, 0.6, 0.8)
MONTH = "month/placed"
MOST_OF_A_YEAR = 330 * DAY
MONTHS_THAT_MUST_RECUR = 0.9
MONTH_MUST_GAIN = 0.01


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    with_month: bool
    loss: float

    @property
    def handicapped_loss(self) -> float:
        return self.loss * (1 + MONTH_MUST_GAIN) if self.with_month else self.loss


@one_thread()
def train(orders: OrderTrainingSet, progress: Callable[[str], None]) -> Candidate:
    facts = orders.facts
    rows = orders.rows
    late = orders.late
    test = orders.split.test

    progress("Choosing how far to undersample")
    trials = _trials(orders)
    best = min(trials, key=lambda trial: trial.handicapped_loss)
    table = _table(orders, with_month=best.with_month)

    def fit_and_score(seen: Flags, judged: Flags) -> Floats:
        return Fitter(table[seen], late[seen]).fit(best.recipe).probability(table[judged])

    progress("Testing on the latest days")
    held_out = fit_and_score(~test, test)
    lead = _lead_over_guessing(orders, held_out, fit_and_score)

    progress("Fitting on all days")
    formula = Fitter(table, late).fit(best.recipe)
    model = LateModel(orders.inputs, formula, usual_rate=float(late.mean()))
    attributes = facts.attributes.only(orders.on_attributes["used"]).take(rows)
    figures = {
        "rows": len(rows),
        "rate": model.usual_rate,
        "days": orders.split.periods,
        "chosen": asdict(best),
        "trials": [asdict(trial) for trial in trials],
        **held_out_figures(
            late[test],
            held_out,
            obvious_rule=-orders.table["lead time/log hours"].to_numpy()[test],
            usual_rate=float(late[~test].mean()),
            lead=lead,
        ),
        **orders.on_attributes,
        "excluded": orders.excluded,
        "effects": strongest(model.topics(table, attributes.frame)),
    }

    def contest(rival: Json, rival_until: float) -> tuple[float, float]:
        """On days that neither has learned from, or the one with more to memorise would win."""
        judged = test & (orders.due_at > rival_until)
        if rarer_count(late[judged]) >= LEAST_HELD_OUT:
            ours = fit_and_score(~judged, judged)
        else:
            # Too little is new, so both are judged on the test days, which both have mostly seen.
            judged = test
            ours = formula.probability(table[test])
        keys = facts.keys[rows[judged]]
        scores = LateModel.from_json(rival).score_among(facts, np.isin(facts.keys, keys))
        theirs = scores.of(keys, "probability")
        return loss(late[judged], ours), loss(late[judged], theirs)

    return Candidate(model.to_json(), orders.until, figures, contest)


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
                "The orders of those days have changed too much to compare on. "
                "Train a new version first."
            ),
        )
    rows = list(compare(table, late, test, Recipe(**chosen["recipe"]), progress))
    return {"rows": rows, "orders": len(late), "orders_in_training": figures["rows"]}


def _table(orders: OrderTrainingSet, *, with_month: bool) -> pd.DataFrame:
    return orders.table if with_month else orders.table.drop(columns=MONTH)


def _trials(orders: OrderTrainingSet) -> list[Trial]:
    """Each recipe's loss on the validation days, and then the best one's with the month added."""
    split = orders.split
    validation = orders.table[split.validation]

    def attempt(recipes: list[Recipe], *, with_month: bool) -> list[Trial]:
        fitter = Fitter(_table(orders, with_month=with_month)[split.fit], orders.late[split.fit])
        trials = []
        for recipe in recipes:
            probability = fitter.fit(recipe).probability(validation)
            trials.append(
                Trial(recipe, with_month, loss(orders.late[split.validation], probability)),
            )
        return trials

    recipes = [Recipe(ratio, penalty) for ratio, penalty in product(RATIOS, PENALTIES)]
    trials = attempt(recipes, with_month=False)
    if _months_recur(orders):
        best = min(trials, key=lambda trial: trial.loss)
        trials += attempt([best.recipe], with_month=True)
    return trials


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
