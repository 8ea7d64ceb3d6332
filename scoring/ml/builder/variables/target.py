"""Which rows count as yes."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.arrays import Flags
from core.refusal import Refusal
from core.spelling import FLAGS, canonical
from core.words import quoted
from scoring.ml.builder.variables import cells

SAYS_YES = {"1": 1, "yes": 1, "true": 1, "0": -1, "no": -1, "false": -1}
YES_AND_NO = 2


@dataclass(frozen=True)
class Target:
    column: str
    positive: str
    negative: str
    is_yes: Flags
    is_known: Flags


def target_of(column: pd.Series, positive: object, blanks: Collection[str]) -> Target:
    """Unless it is named, the positive value is the one that says yes, or else the rarer of two."""
    name = str(column.name)
    words = cells.words_of(column, blanks).remove_unused_categories()
    is_filled = words.codes >= 0
    meanings = np.array(cells.meanings_of(words.categories), dtype=object)
    rows = pd.Series(np.bincount(words.codes[is_filled], minlength=len(meanings)), index=meanings)
    counts = rows.groupby(level=0).sum().sort_values(ascending=False, kind="stable")
    spelt: dict[str, str] = {}
    for meaning, word in zip(meanings, words.categories, strict=True):
        spelt.setdefault(meaning, word)

    if counts.empty:
        raise Refusal(f"{name} is blank in every row, so there is nothing to predict.")
    blank_is_no = len(counts) == 1
    if blank_is_no:
        only = f"{name} is always {quoted(words.categories[0])}"
        if is_filled.all():
            raise Refusal(f"{only}, so there is nothing to predict.")
        # It may be a column of ticks, but blanks could as well be outcomes that are not known yet.
        if positive is None:
            raise Refusal(
                (
                    f"{only} or blank. If a blank means no, "
                    "name that value as the one that counts as yes."
                ),
            )

    chosen = _positive_meaning(name, positive, counts, spelt)
    others = counts.index.drop(chosen)
    negative = spelt[others[0]] if len(others) == 1 else f"not {spelt[chosen]}"
    is_yes = np.append(meanings == chosen, False)[words.codes]
    return Target(name, spelt[chosen], negative, is_yes, is_filled | blank_is_no)


def _positive_meaning(name: str, positive: object, counts: pd.Series, spelt: dict[str, str]) -> str:
    """`counts` holds the rows of each meaning, the commonest first."""
    values = cells.listed(
        [f"{quoted(spelt[meaning])} ({rows:,})" for meaning, rows in counts.items()],
    )
    if positive is None:
        if len(counts) > YES_AND_NO:
            raise Refusal(
                (
                    f"{name} has {len(counts):,} values: {values}. "
                    "Name the positive one, which counts as yes."
                ),
            )
        rarest_first = counts.index[::-1]
        return max(rarest_first, key=lambda meaning: SAYS_YES.get(meaning, 0))

    chosen = canonical(cells.as_text(positive))
    if set(counts.index) <= {"0", "1"}:
        chosen = str(FLAGS.get(chosen, chosen))
    if chosen not in counts:
        raise Refusal(f"{name} is never {quoted(str(positive))}. It holds {values}.")
    return chosen
