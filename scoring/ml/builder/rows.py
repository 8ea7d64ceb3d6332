"""Which rows train a model, and which are held back for the test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.refusal import Refusal
from core.units import DAY
from core.words import counted, quoted
from intake.parsing.column_types import is_most
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.target import Target

TEST_SHARE = 0.3
FAIR_TEST_SHARES = (0.15, 0.45)
LEAST_OF_EACH = 20
LEAST_IN_A_PART = 5
SEED = 0


@dataclass(frozen=True)
class TrainTestSplit:
    train: Integers
    test: Integers
    words: str
    notes: list[str]

    def by_row(self, index: pd.Index) -> pd.Series:
        part = np.full(len(index), "unused", dtype=object)
        part[self.train] = "train"
        part[self.test] = "test"
        return pd.Series(part, index=index)


def split(target: Target, inputs: pd.DataFrame, dates: pd.Series | None) -> TrainTestSplit:
    usable = target.is_known
    notes = []
    if not usable.all():
        notes.append(f"Left out for having no outcome: {counted(int((~usable).sum()), 'row')}.")
    if dates is not None:
        moments = _moments_of(dates)
        undated = int((usable & np.isnan(moments)).sum())
        if undated:
            notes.append(f"Left out for having no date in {dates.name}: {counted(undated, 'row')}.")
        usable = usable & ~np.isnan(moments)

    places = np.flatnonzero(usable)
    is_yes = target.is_yes[places]
    if rarer_count(is_yes) < LEAST_OF_EACH:
        raise Refusal(
            f"{target.column} is {quoted(target.positive)} in {is_yes.sum():,} of the "
            f"{len(places):,} usable rows. A model needs at least {LEAST_OF_EACH} rows of each "
            "outcome.",
        )
    if dates is None:
        is_test = _with_copies_together(_test_by_lot(is_yes), inputs, places, is_yes)
        words = f"The test rows are {is_test.mean():.0%} of the table, picked at random."
    else:
        is_test = _test_by_time(moments[places], is_yes, str(dates.name))
        test = places[is_test]
        first = cells.as_text(dates.iloc[test[moments[test].argmin()]])
        words = (
            f"The test rows are the latest {is_test.mean():.0%} by {dates.name}, from {first} on."
        )
    return TrainTestSplit(places[~is_test], places[is_test], words, notes)


def at_most(count: int, rows: Integers) -> Integers:
    """A seeded sample, in the same order."""
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(SEED).choice(rows, count, replace=False))


def in_proportion(most: float, rows: Integers, is_yes: Flags) -> Integers:
    """A sample with the same share of either outcome."""
    share = most / len(rows)
    samples = []
    for of_outcome in _by_outcome(rows, is_yes):
        count = max(int(share * len(of_outcome)), LEAST_OF_EACH)
        samples.append(at_most(count, of_outcome))
    return np.sort(np.concatenate(samples))


def favouring_the_rarer(most: int, rows: Integers, is_yes: Flags) -> Integers:
    """A sample for an AUC, which does not depend on the mix of outcomes."""
    rarer, commoner = sorted(_by_outcome(rows, is_yes), key=len)
    rarer = at_most(most // 2, rarer)
    commoner = at_most(most - len(rarer), commoner)
    return np.sort(np.concatenate([rarer, commoner]))


def _by_outcome(rows: Integers, is_yes: Flags) -> list[Integers]:
    return [rows[is_yes[rows]], rows[~is_yes[rows]]]


def _test_by_lot(is_yes: Flags) -> Flags:
    """The same share of either outcome, and the same rows every time."""
    is_test = np.zeros(len(is_yes), dtype=bool)
    shuffled = np.random.default_rng(SEED).permutation(len(is_yes))
    for rows in _by_outcome(shuffled, is_yes):
        is_test[rows[: round(TEST_SHARE * len(rows))]] = True
    return is_test


def _with_copies_together(
    is_test: Flags,
    inputs: pd.DataFrame,
    places: Integers,
    is_yes: Flags,
) -> Flags:
    """A row that stands in both parts would test a model's memory. Each copy follows the first."""
    groups = np.zeros(len(places), dtype=np.int64)
    # Numbers and ids come first, since they tell all rows apart soonest.
    for name in sorted(inputs, key=lambda name: -inputs[name].head(cells.SAMPLE).nunique()):
        codes, values = pd.factorize(inputs[name].iloc[places], use_na_sentinel=False)
        groups, distinct = pd.factorize(groups * len(values) + codes)
        if len(distinct) == len(places):
            return is_test
    _, firsts = np.unique(groups, return_index=True)
    # Where most rows repeat, the columns have few values, and new rows will repeat them too.
    if not is_most(len(firsts), len(places)):
        return is_test
    together = is_test[firsts][groups]
    if min(rarer_count(is_yes[together]), rarer_count(is_yes[~together])) < LEAST_IN_A_PART:
        return is_test
    return together


def _moments_of(column: pd.Series) -> Floats:
    """Seconds for a typed column of dates. Numbers, such as years, order the rows as they are."""
    if cells.is_numbers(column):
        return column.to_numpy()
    times = pd.to_datetime(column.cat.categories, format="ISO8601", errors="coerce", utc=True)
    seconds = np.where(times.isna(), np.nan, times.as_unit("s").asi8)
    moments = np.append(seconds, np.nan)[column.cat.codes]
    if not is_most(np.isfinite(moments).sum(), column.count()):
        raise Refusal(
            (
                f"{column.name} does not hold dates such as 2025-03-31, "
                "so the rows cannot be split by it."
            ),
        )
    return moments


def _test_by_time(moments: Floats, is_yes: Flags, name: str) -> Flags:
    """The latest rows: whole days of them, unless that would leave either part too small."""
    least, most = FAIR_TEST_SHARES
    is_test = _latest(moments // DAY)
    if not least <= is_test.mean() <= most:
        is_test = _latest(moments)
    if is_test.all():
        raise Refusal(f"{name} is the same in every row, so the rows cannot be split by it.")
    for which, part in {"earlier": ~is_test, "later": is_test}.items():
        if rarer_count(is_yes[part]) < LEAST_IN_A_PART:
            raise Refusal(
                f"Split by {name}, the {which} part has {is_yes[part].sum():,} yes among "
                f"{part.sum():,} rows, and each part needs at least {LEAST_IN_A_PART} of each "
                "outcome. Leave out the rows whose outcome is not known yet, "
                "or name no date column.",
            )
    return is_test


def _latest(periods: Floats) -> Flags:
    """Whole periods, as near to the test's share as may be. The first is left, if there are two."""
    starts, counts = np.unique(periods, return_counts=True)
    share_from_each = counts[::-1].cumsum()[::-1] / len(periods)
    misfit = np.abs(share_from_each - TEST_SHARE)
    misfit[0] = np.inf
    return periods >= starts[misfit.argmin()]
