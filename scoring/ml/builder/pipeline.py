"""From a table to a model and its report."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Integers
from core.refusal import Refusal
from core.spelling import plain_name
from core.words import counted
from scoring.ml.builder import collinearity, report, rows, selection
from scoring.ml.builder.model import Model
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import candidates, cells
from scoring.ml.builder.variables.candidates import Candidate
from scoring.ml.builder.variables.terms import spellings_of
from scoring.ml.builder.verdict import verdict_on

CELLS_FITTED = 50_000_000
CELLS_BOOSTED = 6_000_000
"""Rows times variables. Past these, a sample of the rows serves, so that time and memory stay bounded."""
ROWS_BOOSTED = 150_000


@dataclass(frozen=True)
class Split:
    train: Integers
    test: Integers
    words: str
    notes: list[str]


def build_model(
    table: pd.DataFrame,
    target: str,
    *,
    positive: object = None,
    date: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    missing: Iterable[object] = (),
    max_vif: float = collinearity.MAX_VIF,
    max_p: float = selection.MAX_P,
    progress: Callable[[str, float], None] = lambda message, share: None,
) -> report.Built:
    """Splits a table, learns a logistic model from the training rows alone, and judges it on the rest.

    `date` names a column to split by. Columns to `keep` are known before the outcome, however much they give away.
    `missing` holds more words that mean a blank. It raises `Refusal` for a table that cannot give a model.
    """
    # Processes that never train are spared importing scikit-learn and XGBoost.
    from scoring.ml.builder import evaluation  # noqa: PLC0415

    collinearity.check_limit(max_vif)
    selection.check_limit(max_p)
    table, blanks = cells.with_text_names(table), spellings_of(cells.blank_words(_several(missing)))
    names = list(table.columns)
    target, date = cells.column_named(target, names), cells.column_named(date, names) if date else None
    ignore, keep = ({cells.column_named(name, names) for name in _several(own)} for own in (ignore, keep))
    if target == date:
        raise Refusal(f"{target} cannot be both the outcome and the date.")

    progress("Splitting the rows", 0.0)
    outcome = rows.outcome_of(table[target], positive, blanks)
    # In the order of their names, so that the order of the columns makes no difference.
    used = sorted((name for name in names if name not in ignore | {target, date}), key=plain_name)
    inputs = {name: cells.typed(table[name], blanks) for name in used}
    typed = pd.DataFrame(inputs, index=pd.RangeIndex(len(table)), copy=False)
    is_yes, split = outcome.is_yes, _split(outcome, typed, cells.typed(table[date], blanks) if date else None)
    removals = [Removal(name, Step.IGNORED, "You left it out.") for name in names if name in ignore - {target, date}]
    removals += [Removal(date, Step.DATE, "The rows are split by it.")] if date else []

    progress("Looking for ids and leaks", 0.1)
    fitted_on = _within(CELLS_FITTED, len(inputs), split.train, is_yes)
    offer = candidates.offer_of(typed, fitted_on, is_yes, keep, blanks)
    if len(fewer := _within(CELLS_FITTED, len(offer.candidates), split.train, is_yes)) < len(fitted_on):
        # Categories have widened the table. Which values are common must be judged on the rows that are fitted.
        fitted_on, offer = fewer, candidates.offer_of(typed, fewer, is_yes, keep, blanks)
    if len(fitted_on) < len(split.train):
        split.notes.append(f"The table is so large that {len(fitted_on):,} of the training rows, by lot, were fitted.")

    progress("Removing collinear variables", 0.3)
    fit = selection.select(
        candidates.design_of(offer.candidates, typed, fitted_on, blanks),
        is_yes[fitted_on],
        [own.name for own in offer.candidates],
        max_vif,
        max_p,
        lambda left: progress(f"Fitting {counted(left, 'variable')}", 0.7 - 0.3 * left / max(len(offer.candidates), 1)),
    )
    kept = [offer.candidates[place] for place in fit.places]
    terms = candidates.weighted(kept, fit.variables.coefficient)
    model = Model(target, outcome.positive, outcome.negative, fit.intercept, 1.0, blanks, terms)

    progress("Testing the model", 0.7)
    probability = model.probability(typed).to_numpy()
    model = replace(model, threshold=evaluation.best_threshold(is_yes[split.train], probability[split.train]))
    spreads = [values.std() for values in candidates.values_of(kept, typed, fitted_on, blanks)]
    shares = report.shares_of(model, typed, fitted_on, is_yes)
    described: dict[str, Any] = {
        "outcome": {"column": target, "positive": outcome.positive, "negative": outcome.negative},
        "split": {"by": date, "words": split.words},
        "questions": report.questions_about(shares, offer.strong, keep),
        "strong": [name for name in offer.strong if name in model.columns],
        "kept": [own.name for own in kept],
        "removed": [asdict(own) | {"step": own.step.value} for own in [*removals, *offer.removals, *fit.removals]],
        "intercept": fit.intercept,
        "variables": list(map(report.describe_variable, kept, (row for _, row in fit.variables.iterrows()), spreads)),
        "shares": shares,
        "threshold": model.threshold,
        "train": evaluation.figures_of(is_yes[split.train], probability[split.train], model.threshold),
        "test": evaluation.figures_of(is_yes[split.test], probability[split.test], model.threshold),
        "prepared": [{"column": name, "words": words} for name, words in offer.prepared.items()],
        "notes": split.notes,
    }

    progress("Comparing with boosted trees", 0.8)
    described["boosted"] = _boosted(offer.candidates, typed, split, is_yes, blanks) if offer.candidates else None
    part = np.full(len(table), "unused", dtype=object)
    part[split.train], part[split.test] = "train", "test"
    return report.Built(model, {"verdict": verdict_on(described)} | described, pd.Series(part, index=table.index))


def _split(outcome: rows.Outcome, inputs: pd.DataFrame, dates: pd.Series | None) -> Split:
    usable, notes = outcome.is_known, []
    if not usable.all():
        notes.append(f"Left out for having no outcome: {counted(int((~usable).sum()), 'row')}.")
    if dates is not None:
        moments = rows.moments_of(dates)
        if undated := int((usable & np.isnan(moments)).sum()):
            notes.append(f"Left out for having no date in {dates.name}: {counted(undated, 'row')}.")
        usable = usable & ~np.isnan(moments)
    rows.check_enough(outcome, usable)
    places = np.flatnonzero(usable)
    if dates is None:
        is_test = rows.split_by_lot(outcome.is_yes[places])
        is_test = rows.with_copies_together(is_test, inputs, places, outcome.is_yes[places])
        words = f"The test rows are {is_test.mean():.0%} of the table, drawn by lot."
    else:
        is_test = rows.split_by_time(moments[places], outcome.is_yes[places], str(dates.name))
        first = cells.as_text(dates.iloc[places[is_test][moments[places][is_test].argmin()]])
        words = f"The test rows are the latest {is_test.mean():.0%} by {dates.name}, from {first} on."
    return Split(places[~is_test], places[is_test], words, notes)


def _within(most_cells: int, width: int, places: Integers, is_yes: Flags) -> Integers:
    """The same share of either outcome."""
    share = most_cells / max(width, 1) / len(places)
    both = (places[is_yes[places]], places[~is_yes[places]])
    return np.sort(np.concatenate([rows.at_most(max(int(share * len(own)), rows.LEAST_OF_EACH), own) for own in both]))


def _boosted(
    offered: list[Candidate], typed: pd.DataFrame, split: Split, is_yes: Flags, blanks: list[str]
) -> dict[str, float]:
    """On every variable that the logistic model was offered."""
    from scoring.ml.builder import evaluation  # noqa: PLC0415

    most = min(CELLS_BOOSTED // len(offered), ROWS_BOOSTED)
    train, test = (_favouring_the_rarer(most, part, is_yes) for part in (split.train, split.test))
    designs = [candidates.design_of(offered, typed, own, blanks, np.float32)[1:] for own in (train, test)]
    return evaluation.boosted_figures(is_yes[test], evaluation.boosted_scores(designs[0], is_yes[train], designs[1]))


def _favouring_the_rarer(most: int, places: Integers, is_yes: Flags) -> Integers:
    """An AUC does not depend on the mix of outcomes."""
    rarer, commoner = sorted((places[is_yes[places]], places[~is_yes[places]]), key=len)
    rarer = rows.at_most(most // 2, rarer)
    return np.sort(np.concatenate([rarer, rows.at_most(most - len(rarer), commoner)]))


def _several(names: Iterable[Any]) -> Iterable[Any]:
    return [names] if isinstance(names, str) else names
