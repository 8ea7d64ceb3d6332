"""From a table to a model and its report."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from core.arrays import Flags, Integers
from core.refusal import Refusal
from core.spelling import plain_name
from core.words import counted
from scoring.ml.attributes.contact_details import contact_details
from scoring.ml.builder import collinearity, report, rows, selection
from scoring.ml.builder.figures import BuildFigures
from scoring.ml.builder.model import Model
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import candidates, cells
from scoring.ml.builder.variables.target import target_of
from scoring.ml.builder.variables.terms import spellings_of
from scoring.ml.builder.verdict import verdict_on

CELLS_FITTED = 50_000_000
"""Rows times variables. Past this, a sample serves, so that time and memory stay bounded."""

Word = TypeVar("Word")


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
    """Splits a table, learns a logistic model from the training rows, and judges it on the rest.

    `date` names a column to split by. Columns to `keep` are known before the outcome, however much
    they give away. `missing` holds more words that mean a blank. It raises `Refusal` for a table
    that cannot give a model.
    """
    # Processes that only score are spared importing scikit-learn and XGBoost.
    from scoring.ml.builder import evaluation  # noqa: PLC0415

    collinearity.check_limit(max_vif)
    selection.check_limit(max_p)
    table = cells.with_text_names(table)
    blanks = spellings_of(cells.blank_words(_several(missing)))
    names = list(table.columns)
    target = cells.column_named(target, names)
    date = cells.column_named(date, names) if date else None
    ignore = {cells.column_named(name, names) for name in _several(ignore)} - {target, date}
    keep = {cells.column_named(name, names) for name in _several(keep)}
    if target == date:
        raise Refusal(f"{target} cannot be both the outcome and the date.")
    removals = [Removal(name, Step.IGNORED, "You left it out.") for name in names if name in ignore]
    if date:
        removals.append(
            Removal(date, Step.DATE, "It decides which rows are kept back for the test.")
        )

    progress("Splitting the rows", 0.0)
    outcome = target_of(table[target], positive, blanks)
    is_yes = outcome.is_yes
    inputs = _typed(table, set(names) - ignore - {target, date}, blanks)
    parts = rows.split(outcome, inputs, cells.typed(table[date], blanks) if date else None)

    progress("Looking for ids, and columns that give the answer away", 0.1)
    # As they were given, because typing takes the plus sign off a phone number.
    contacts = contact_details(
        table[[name for name in inputs.columns if name not in keep]], said={}
    )
    for name, reason in contacts.items():
        removals.append(Removal(name, Step.CONTACT, reason, can_be_kept=True))
        del inputs[name]
    offer, fitted = _offer(inputs, parts.train, is_yes, keep, blanks)
    notes = list(parts.notes)
    if len(fitted) < len(parts.train):
        notes.append(
            (
                f"The table is so large that {len(fitted):,} of the training rows, at random, "
                "were fitted."
            ),
        )

    def tell(variables_left: int) -> None:
        share_left = variables_left / max(len(offer.variables), 1)
        progress(f"Fitting {counted(variables_left, 'variable')}", 0.7 - 0.3 * share_left)

    progress("Leaving out columns that repeat each other", 0.3)
    fit = selection.select(
        candidates.design_of(offer.variables, inputs, fitted, blanks),
        is_yes[fitted],
        [variable.name for variable in offer.variables],
        max_vif,
        max_p,
        tell,
    )
    kept = [offer.variables[place] for place in fit.places]
    terms = candidates.weighted(kept, fit.variables.coefficient)
    model = Model(target, outcome.positive, outcome.negative, fit.intercept, 1.0, blanks, terms)

    progress("Testing the model", 0.7)
    probability = model.probability(inputs).to_numpy()
    threshold = evaluation.best_threshold(is_yes[parts.train], probability[parts.train])
    spreads = [values.std() for values in candidates.values_of(kept, inputs, fitted, blanks)]
    shares = report.shares_of(model, inputs, fitted, is_yes)
    figures: BuildFigures = {
        "outcome": {"column": target, "positive": outcome.positive, "negative": outcome.negative},
        "split": {"by": date, "words": parts.words},
        "questions": report.questions_about(shares, offer.strong, keep),
        "strong": [name for name in offer.strong if name in model.columns],
        "kept": [variable.name for variable in kept],
        "removed": [removal.to_json() for removal in removals + offer.removals + fit.removals],
        "intercept": fit.intercept,
        "variables": report.describe_variables(kept, fit.variables, spreads),
        "shares": shares,
        "threshold": threshold,
        "train": evaluation.figures_of(is_yes[parts.train], probability[parts.train], threshold),
        "test": evaluation.figures_of(is_yes[parts.test], probability[parts.test], threshold),
        "prepared": [{"column": name, "words": words} for name, words in offer.prepared.items()],
        "notes": notes,
        "boosted": None,
    }

    progress("Comparing with a more flexible model", 0.8)
    figures["boosted"] = evaluation.boosted_figures(offer.variables, inputs, parts, is_yes, blanks)
    return report.Built(
        replace(model, threshold=threshold),
        {"verdict": verdict_on(figures), **figures},
        parts.by_row(table.index),
    )


def _typed(table: pd.DataFrame, names: set[str], blanks: list[str]) -> pd.DataFrame:
    """In the order of their names, so that the order of the columns makes no difference."""
    in_order = sorted((name for name in table.columns if name in names), key=plain_name)
    columns = {name: cells.typed(table[name], blanks) for name in in_order}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def _offer(
    inputs: pd.DataFrame,
    train: Integers,
    is_yes: Flags,
    keep: set[str],
    blanks: list[str],
) -> tuple[candidates.Shortlist, Integers]:
    """The variables to choose among, and as many of the training rows as there is room to fit."""

    def rows_for(width: int) -> Integers:
        return rows.in_proportion(CELLS_FITTED / max(width, 1), train, is_yes)

    fitted = rows_for(len(inputs.columns))
    offer = candidates.shortlist(inputs, fitted, is_yes, keep, blanks)
    fewer = rows_for(len(offer.variables))
    if len(fewer) >= len(fitted):
        return offer, fitted
    # Categories have widened the table. Which values are common is judged on the fitted rows.
    return candidates.shortlist(inputs, fewer, is_yes, keep, blanks), fewer


def _several(words: Iterable[Word]) -> Iterable[Word | str]:
    return [words] if isinstance(words, str) else words
