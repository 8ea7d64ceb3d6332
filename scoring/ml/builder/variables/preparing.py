"""Learning from the training rows how a column becomes variables."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.spelling import FLAGS
from core.text import LARGEST_NUMBER
from core.words import counted
from scoring.ml.builder.variables import cells
from scoring.ml.builder.variables.terms import (
    MOST_LEVELS,
    CategoryTerm,
    Level,
    NumberTerm,
    Term,
    spellings_of,
)

EXTREME = 2.5
"""Times the span of the middle 90%, beyond that span: ten standard deviations of a bell curve."""
TRIM = 0.01
LEAST_ROWS = (5, 30)
"""For a variable of their own: a hundredth of the rows, within these bounds."""
LABEL_LENGTH = 80


@dataclass(frozen=True)
class PreparedColumn:
    term: Term
    """It has no weights yet."""
    variables: dict[int, str]
    """The names of the slots that are worth a weight."""
    words: str
    """What was done to the column, if anything."""


def as_numbers(column: pd.Series) -> PreparedColumn:
    name = str(column.name)
    known = column.dropna().to_numpy()
    blanks = len(column) - len(known)
    median = float(np.median(known))
    low, high = _limits(known, median)

    variables = {}
    if np.clip(known, low, high).std() > 1 / LARGEST_NUMBER:
        variables[NumberTerm.VALUE] = name
    if min(blanks, len(known)) >= _least_rows(column):
        variables[NumberTerm.BLANK] = f"{name} is blank"

    notes = []
    if blanks:
        notes.append(f"A blank counts as {median:,.6g}, the median ({counted(blanks, 'row')}).")
    for side, limit, count in (
        ("below", low, (known < low).sum()),
        ("above", high, (known > high).sum()),
    ):
        if count:
            notes.append(
                f"It has extreme values, so any {side} {limit:,.6g} count as that ({count:,}).",
            )
    return PreparedColumn(NumberTerm(name, low, high, median), variables, " ".join(notes))


def as_categories(column: pd.Series, blanks: Collection[str]) -> PreparedColumn:
    name = str(column.name)
    spelt = _spellings(column, blanks)
    counts = spelt.groupby("meaning").rows.sum().sort_values(ascending=False, kind="stable")
    common = counts[counts >= _least_rows(column)].head(MOST_LEVELS)
    if common.empty:
        return PreparedColumn(CategoryTerm(name, []), {}, "")

    are_flags = set(counts.index) <= {"", "0", "1"}
    bare_codes = _bare_codes(counts.index)
    levels = []
    variables = {}
    for slot, meaning in enumerate(common.index):
        words = spelt.word[spelt.meaning == meaning].tolist()
        variables[slot] = _variable_name(name, words[0], are_flags)
        if are_flags:
            words += [word for word, flag in FLAGS.items() if str(flag) == meaning]
        if meaning in bare_codes:
            words.append(bare_codes[meaning])
        levels.append(Level(spellings_of(words if meaning else blanks)))

    baseline = variables.pop(common.index.get_loc("0") if are_flags and "0" in common else 0)
    notes = []
    if not (are_flags and len(variables) == 1):
        notes.append(f"Compared with “{baseline}”.")
    rare = len(column) - int(common.sum())
    if rare >= _least_rows(column):
        variables[len(levels)] = f"{name} is something rare"
        notes.append(f"Its rare values count as one ({counted(rare, 'row')}).")
    elif rare:
        notes.append(f"Too few rows ({rare}) have any other value to tell its effect.")
    return PreparedColumn(CategoryTerm(name, levels), variables, " ".join(notes))


def _spellings(column: pd.Series, blanks: Collection[str]) -> pd.DataFrame:
    """Each `word` with its `meaning` and its `rows`, the commonest first. A blank is one too."""
    words = cells.words_of(column, blanks).remove_unused_categories()
    spelt = pd.DataFrame(
        {
            "word": ["", *words.categories],
            "meaning": ["", *cells.meanings_of(words.categories)],
            "rows": np.bincount(words.codes.astype(int) + 1),
        },
    )
    return spelt.sort_values(["rows", "word"], ascending=[False, True])


def _bare_codes(meanings: pd.Index) -> pd.Series:
    """Codes without their leading zeros, which a spreadsheet drops, unless two would be alike."""
    codes = meanings[meanings.str.isdecimal()]
    bare = pd.Series([code.lstrip("0") or "0" for code in codes], codes)
    return bare.drop_duplicates(keep=False)


def _variable_name(column: str, word: str, are_flags: bool) -> str:
    label = " ".join(word.split())
    if not label:
        return f"{column} is blank"
    if are_flags and label == "1":
        return column
    if len(label) > LABEL_LENGTH:
        label = f"{label[:LABEL_LENGTH]}…"
    return f"{column} = {label}"


def _limits(known: Floats, median: float) -> tuple[float, float]:
    """A side with extreme values is cut at its last percentile. Another is left wide."""
    shares = [TRIM, 0.05, 0.95, 1 - TRIM]
    points = np.quantile(known, shares, method="nearest")
    departing = known[known != median]
    if points[1] == points[2] and departing.size:
        points = np.quantile(departing, shares, method="nearest")
    lowest, middle_from = np.minimum(points[:2], median)
    middle_to, highest = np.maximum(points[2:], median)
    reach = EXTREME * (middle_to - middle_from)
    low = middle_from - reach
    high = middle_to + reach
    if known.min() < low:
        low = max(low, lowest)
    if known.max() > high:
        high = min(high, highest)
    return float(low), float(high)


def _least_rows(column: pd.Series) -> int:
    return int(np.clip(len(column) // 100, *LEAST_ROWS))
