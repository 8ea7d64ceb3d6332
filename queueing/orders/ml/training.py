"""Training the late-order model, and measuring it on days that it did not learn from."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.clock import local_times
from core.refusal import Refusal
from core.units import DAY
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml import outcomes
from queueing.orders.ml.features import Inputs, features, lead_time
from queueing.orders.ml.model import LateModel
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.attributes.screening import screen
from scoring.ml.attributes.values import group_codes, in_one_spelling
from scoring.ml.encoding import LEAST_ROWS_PER_VALUE
from scoring.ml.fitting.alternatives import compare
from scoring.ml.fitting.candidate import Candidate
from scoring.ml.fitting.splits import LEAST_HELD_OUT, LEAST_OF_EACH_OUTCOME, Split, TooFewDaysError, split_by_day
from scoring.ml.fitting.undersampling import Fitter, Recipe
from scoring.ml.judging.effects import strongest
from scoring.ml.judging.metrics import Ranked, lead_over_guessing, loss, probability_figures, ranking_figures

RATIOS = (1, 3, 10)
PENALTIES = (3.0, 30.0, 300.0)
BEYOND_DOUBT = 3.5
"""In standard errors."""
PERIODS_BEGIN = (0.4, 0.6, 0.8)
BOTH_OUTCOMES = 2
MOST_ORDERS = 200_000
CATEGORIES_WITH_A_RECORD = 8
CATEGORIES_IN_PAIRS = 5
LEAST_COMPANY = 100
MONTH = "month/placed"
MOST_OF_A_YEAR = 330 * DAY
MONTHS_THAT_MUST_RECUR = 0.9
MONTH_MUST_GAIN = 0.01


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    with_month: bool
    loss: float


@dataclass(frozen=True)
class Lesson:
    """The orders to learn from, with their features."""

    facts: Facts
    until: float
    rows: Integers
    late: Flags
    days: np.ndarray
    split: Split
    plan: Inputs
    table: pd.DataFrame
    omissions: dict[str, Any]


def prepare(
    facts: Facts,
    until: float,
    judged: Flags,
    zone: str,
    said: Mapping[str, str],
    excluded: Flags,
    progress: Callable[[str], None],
) -> Lesson:
    """`said` holds what admins have said about when attributes are known."""
    rows = _latest(facts, judged & ~excluded)
    late = outcomes.is_late(facts.items.frame)[rows]
    # Days are days of deadlines. The latest days of placement would hold only the orders with short lead times.
    days = local_times(facts.items.due_at[rows], zone).to_numpy().astype("datetime64[D]")
    split = _split(days.astype(np.int64), late)

    progress(f"Building features for {len(rows):,} orders")
    attributes = in_one_spelling(facts.attributes.frame.iloc[rows])
    leaks = find_leaks(outcomes.cases(facts.items.frame, facts.attributes.frame, judged, until, zone), said)
    screening = screen(attributes.drop(columns=list(leaks)), late)
    plan = Inputs(
        zone, screening.numbers, screening.times, screening.categories, _alike(attributes, screening.categories)
    )
    omissions = {"leaks": leaks, "left_out": screening.left_out, "excluded": int((judged & excluded).sum())}
    table = features(facts.items.take(rows), facts.attributes.take(rows), plan.history_in(facts), plan).frame
    return Lesson(facts, until, rows, late, days, split, plan, table, omissions)


def alternatives(lesson: Lesson, figures: dict[str, Any], progress: Callable[[str], None]) -> dict[str, Any]:
    """On a version's own test days, although orders that were loaded since may have moved the usual split."""
    chosen = figures["chosen"]
    first, last = np.array(figures["days"]["test"], dtype="datetime64[D]")
    known = lesson.days <= last
    table = lesson.table[known] if chosen["with_month"] else lesson.table[known].drop(columns=MONTH)
    late, test = lesson.late[known], lesson.days[known] >= first
    if min(len(np.unique(late[test])), len(np.unique(late[~test]))) < BOTH_OUTCOMES:
        raise Refusal("The orders of those days have changed too much to compare on. Train a new version first.")
    rows = list(compare(table, late, test, Recipe(**chosen["recipe"]), progress))
    return {"rows": rows, "orders": len(late), "orders_in_training": figures["rows"]}


def train(lesson: Lesson, progress: Callable[[str], None]) -> Candidate:
    facts, rows, late, split, plan, table = (
        lesson.facts,
        lesson.rows,
        lesson.late,
        lesson.split,
        lesson.plan,
        lesson.table,
    )
    days, due = lesson.days, facts.items.due_at[rows]

    progress("Choosing how far to undersample")
    try_month = _months_recur(table[MONTH], facts.items.placed_at[rows], split)
    trials = _trials(table, late, split, try_month=try_month)
    best = min(trials, key=lambda trial: trial.loss * (1 + MONTH_MUST_GAIN * trial.with_month))
    if not best.with_month:
        table = table.drop(columns=MONTH)

    progress("Testing on the latest days")
    earlier, test = ~split.test, split.test
    probability = Fitter(table[earlier], late[earlier]).fit(best.recipe).probability(table[test])
    figures = {
        "rows": len(rows),
        "rate": float(late.mean()),
        "days": {name: [str(days[part].min()), str(days[part].max())] for name, part in vars(split).items()},
        "chosen": asdict(best),
        "trials": [asdict(trial) for trial in trials],
        "held_out": probability_figures(late[test], probability, usual_rate=float(late[earlier].mean())),
        "lead_over_guessing": _lead_over_guessing(table, late, days, test, probability, best.recipe),
        "obvious_rule": ranking_figures(late[test], -lead_time(facts.items)[rows][test]),
        "used": sorted([*plan.numbers, *plan.times, *plan.categories]),
    } | lesson.omissions

    progress("Fitting on all days")
    model = LateModel(plan, Fitter(table, late).fit(best.recipe), usual_rate=float(late.mean()))
    figures["effects"] = strongest(model.topics(table, facts.attributes.take(rows).frame))

    def contest(rival: dict[str, Any], rival_until: float) -> tuple[float, float]:
        """On days that neither has learned from, or the model with more columns to memorise would win."""
        judged = test & (due > rival_until)
        if min(late[judged].sum(), (~late[judged]).sum()) >= LEAST_HELD_OUT:
            own = Fitter(table[~judged], late[~judged]).fit(best.recipe)
        else:
            # Too little is new, so both are judged on the test days, which both have all but wholly seen.
            judged, own = test, model.formula
        scores = LateModel.from_json(rival).score_among(facts, np.sort(rows[judged]))
        theirs = scores.of(facts.keys[rows[judged]], "probability")
        return loss(late[judged], own.probability(table[judged])), loss(late[judged], theirs)

    return Candidate(model.to_json(), lesson.until, figures, contest)


def _lead_over_guessing(
    table: pd.DataFrame, late: Flags, days: np.ndarray, test: Flags, probability: Floats, recipe: Recipe
) -> float:
    """A short history's test days hold too few late orders to tell. Earlier periods then add their evidence."""
    periods = [Ranked.of(late[test], probability)]
    if lead_over_guessing(*periods) > BEYOND_DOUBT:
        return lead_over_guessing(*periods)
    numbers = days.astype(np.int64)
    starts = np.quantile(numbers[~test], PERIODS_BEGIN)
    for start, end in pairwise([*starts, np.inf]):
        known, judged = numbers < start, (numbers >= start) & (numbers < end) & ~test
        has_both = late[judged].any() and not late[judged].all()
        if has_both and min(late[known].sum(), (~late[known]).sum()) >= LEAST_HELD_OUT:
            formula = Fitter(table[known], late[known]).fit(recipe)
            periods.append(Ranked.of(late[judged], formula.probability(table[judged])))
    return lead_over_guessing(*periods)


def _latest(facts: Facts, among: Flags) -> Integers:
    """In an order that doesn't depend on how they were loaded."""
    known = facts.items.frame.reset_index(drop=True)[among]
    return np.asarray(known.sort_values(["due_at", "reference"]).index[-MOST_ORDERS:])


def _split(days: Integers, late: Flags) -> Split:
    if min(late.sum(), (~late).sum()) < LEAST_OF_EACH_OUTCOME:
        raise Refusal(
            f"There is too little history to learn from. Training needs {LEAST_OF_EACH_OUTCOME} late and "
            f"{LEAST_OF_EACH_OUTCOME} on-time orders whose deadlines have passed, and there are "
            f"{late.sum():,} late and {(~late).sum():,} on time."
        )
    try:
        return split_by_day(days, late)
    except TooFewDaysError as error:
        raise Refusal(
            "The late or the on-time orders are bunched into too few days. Training needs both kinds on earlier days "
            "to learn from, and on later days to check against. Load a longer history."
        ) from error


def _alike(attributes: pd.DataFrame, categories: list[str]) -> list[list[str]]:
    """The most telling categories, and those pairs of them under which a typical order has plenty of company."""

    def company(names: tuple[str, str]) -> float:
        groups = group_codes(attributes[list(names)])
        return float(np.median(np.bincount(groups)[groups]))

    pairs = [list(pair) for pair in combinations(categories[:CATEGORIES_IN_PAIRS], 2) if company(pair) >= LEAST_COMPANY]
    return [[name] for name in categories[:CATEGORIES_WITH_A_RECORD]] + pairs


def _months_recur(month: pd.Series, placed: Floats, split: Split) -> bool:
    """Whether the validation months were seen in an earlier year.

    Otherwise the month would seem to help just by remembering how this very season began.
    """
    a_year_earlier = month[split.fit & (placed < placed[split.validation].max() - MOST_OF_A_YEAR)].value_counts()
    seen = a_year_earlier.index[a_year_earlier >= LEAST_ROWS_PER_VALUE]
    return bool(month[split.validation].isin(seen).mean() >= MONTHS_THAT_MUST_RECUR)


def _trials(table: pd.DataFrame, late: Flags, split: Split, *, try_month: bool) -> list[Trial]:
    """Each recipe's loss on the validation days, and then that of the best one with the month added."""

    def attempt(fitter: Fitter, recipe: Recipe, *, with_month: bool) -> Trial:
        probability = fitter.fit(recipe).probability(table[split.validation])
        return Trial(recipe, with_month, loss(late[split.validation], probability))

    fitter = Fitter(table[split.fit].drop(columns=MONTH), late[split.fit])
    trials = [attempt(fitter, Recipe(*choice), with_month=False) for choice in product(RATIOS, PENALTIES)]
    if try_month:
        best = min(trials, key=lambda trial: trial.loss)
        trials.append(attempt(Fitter(table[split.fit], late[split.fit]), best.recipe, with_month=True))
    return trials
