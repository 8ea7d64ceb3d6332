"""Which rows count as yes, and which are held back for the test."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.refusal import Refusal
from core.spelling import FLAGS, canonical
from core.units import DAY
from core.words import quoted
from scoring.ml.builder.variables import cells

TEST_SHARE = 0.3
FAIR_TEST_SHARES = (0.15, 0.45)
LEAST_OF_EACH = 20
LEAST_IN_A_PART = 5
SEED = 0
SAYS_YES = {"1": 1, "yes": 1, "true": 1, "0": -1, "no": -1, "false": -1}


@dataclass(frozen=True)
class Outcome:
    column: str
    positive: str
    negative: str
    is_yes: Flags
    is_known: Flags


def outcome_of(column: pd.Series, positive: object, blanks: Collection[str]) -> Outcome:
    """Unless it is named, the positive value is the one that says yes, or else the rarer of two."""
    name, words = str(column.name), cells.words_of(column, blanks).remove_unused_categories()
    meanings = np.array(cells.meanings_of(words.categories), dtype=object)
    rows = pd.Series(np.bincount(words.codes[words.codes >= 0], minlength=len(meanings)), index=meanings)
    counts = rows.groupby(level=0).sum().sort_values(ascending=False, kind="stable")
    spelt = dict(zip(meanings[::-1], words.categories[::-1], strict=True))
    values = cells.listed([f"{quoted(spelt[meaning])} ({count:,})" for meaning, count in counts.items()])
    are_flags = set(counts.index) <= {"0", "1"}

    if counts.empty:
        raise Refusal(f"{name} is blank in every row, so there is nothing to predict.")
    # As in a column of ticks. But blanks could as well be outcomes that are not known yet, so a person must say.
    blank_is_no = len(counts) == 1 and bool(words.isna().any())
    if len(counts) == 1 and not (blank_is_no and positive is not None):
        only = f"{name} is always {quoted(words.categories[0])}"
        if blank_is_no:
            raise Refusal(f"{only} or blank. If a blank means no, name that value as the one that counts as yes.")
        raise Refusal(f"{only}, so there is nothing to predict.")
    if positive is not None:
        chosen = canonical(cells.as_text(positive))
        chosen = str(FLAGS.get(chosen, chosen)) if are_flags else chosen
        if chosen not in counts:
            raise Refusal(f"{name} is never {quoted(str(positive))}. It holds {values}.")
    elif len(counts) > len(("yes", "no")):
        raise Refusal(f"{name} has {len(counts):,} values: {values}. Name the positive one, which counts as yes.")
    else:
        chosen = max(counts.index[::-1], key=lambda meaning: SAYS_YES.get(meaning, 0))
    others = counts.index.drop(chosen)
    is_yes = np.append(meanings == chosen, False)[words.codes]
    negative = spelt[others[0]] if len(others) == 1 else f"not {spelt[chosen]}"
    return Outcome(name, spelt[chosen], negative, is_yes, (words.codes >= 0) | blank_is_no)


def check_enough(outcome: Outcome, usable: Flags) -> None:
    yes, no = (outcome.is_yes & usable).sum(), (~outcome.is_yes & usable).sum()
    if min(yes, no) < LEAST_OF_EACH:
        raise Refusal(
            f"{outcome.column} is {quoted(outcome.positive)} in {yes:,} of the {yes + no:,} usable rows. "
            f"A model needs at least {LEAST_OF_EACH} rows of each outcome."
        )


def split_by_lot(is_yes: Flags) -> Flags:
    """The same share of either outcome, and the same rows every time."""
    is_test, order = np.zeros(len(is_yes), dtype=bool), np.random.default_rng(SEED).permutation(len(is_yes))
    for own in (order[is_yes[order]], order[~is_yes[order]]):
        is_test[own[: round(TEST_SHARE * len(own))]] = True
    return is_test


def with_copies_together(is_test: Flags, inputs: pd.DataFrame, places: Integers, is_yes: Flags) -> Flags:
    """A row that stands in both parts would test the memory of a model. Each copy follows the first."""
    groups = np.zeros(len(places), dtype=np.int64)
    # Numbers and ids come first, since they tell all rows apart soonest.
    for name in sorted(inputs, key=lambda name: -inputs[name].head(cells.SAMPLE).nunique()):
        column = inputs[name]
        own, values = pd.factorize(column.iloc[places], use_na_sentinel=False)
        groups, distinct = pd.factorize(groups * len(values) + own)
        if len(distinct) == len(places):
            return is_test
    firsts = np.unique(groups, return_index=True)[1]
    together = is_test[firsts][groups]
    # Where most rows repeat, the columns have few values, and new rows will repeat them too.
    are_copies = 2 * len(firsts) > len(places)
    return (
        together if are_copies and np.bincount(2 * together + is_yes, minlength=4).min() >= LEAST_IN_A_PART else is_test
    )


def moments_of(column: pd.Series) -> Floats:
    """Seconds for a typed column of dates. Numbers, such as years, order the rows as they are."""
    if cells.is_numbers(column):
        return column.to_numpy()
    times = pd.to_datetime(column.cat.categories, format="ISO8601", errors="coerce", utc=True).as_unit("s")
    moments = np.append(np.where(times.isna(), np.nan, times.asi8), np.nan)[column.cat.codes]
    if 2 * np.isfinite(moments).sum() <= column.count() or not column.count():
        raise Refusal(f"{column.name} does not hold dates such as 2025-03-31, so the rows cannot be split by it.")
    return moments


def split_by_time(moments: Floats, is_yes: Flags, name: str) -> Flags:
    """The latest rows: whole days of them, unless that would leave either part too small."""
    for periods in (moments // DAY, moments):
        starts, counts = np.unique(periods, return_counts=True)
        later = counts[::-1].cumsum()[::-1] / len(periods)
        is_test = periods >= starts[np.append(np.inf, np.abs(later[1:] - TEST_SHARE)).argmin()]
        if FAIR_TEST_SHARES[0] <= is_test.mean() <= FAIR_TEST_SHARES[1]:
            break
    if is_test.all():
        raise Refusal(f"{name} is the same in every row, so the rows cannot be split by it.")
    for part, which in ((~is_test, "earlier"), (is_test, "later")):
        if min(yes := is_yes[part].sum(), (~is_yes[part]).sum()) < LEAST_IN_A_PART:
            raise Refusal(
                f"Split by {name}, the {which} part has {yes:,} yes among {part.sum():,} rows, and each part needs "
                f"at least {LEAST_IN_A_PART} of each outcome. Leave out the rows whose outcome is not known yet, "
                "or name no date column."
            )
    return is_test


def at_most(count: int, rows: Integers) -> Integers:
    """A seeded sample, in the same order."""
    return rows if len(rows) <= count else np.sort(np.random.default_rng(SEED).choice(rows, count, replace=False))
