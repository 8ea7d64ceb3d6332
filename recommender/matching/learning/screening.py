"""Which attributes describe a load as it was offered, and so can be matched on."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from recommender.matching.terms import Layout
from scoring.ml.attributes.values import holds_numbers, holds_times

MOST_ATTRIBUTES = 12
ENOUGH_LOADS = 20
FEW_VALUES = 12
MOSTLY_DIFFERENT = 0.8
SELDOM = 0.2
NEARLY_ALWAYS = 0.95


@dataclass(frozen=True)
class Screened:
    layout: Layout
    leaks: dict[str, str]
    left_out: dict[str, str]


def screen(
    attributes: pd.DataFrame, carriers: pd.Series, known_at_posting: Mapping[str, bool], unit: str, in_the_us: bool
) -> Screened:
    """From a sample of loads, with no carrier for those that nobody has booked, and from what admins have said."""
    leaks, left_out, kept = {}, {}, list[str]()
    for name in attributes.count().sort_index().sort_values(ascending=False, kind="stable").index:
        cells, said = attributes[name], known_at_posting.get(name)
        if said is False:
            leaks[name] = "It is marked as filled in afterwards."
        elif said is None and (evidence := leak(cells, carriers)):
            leaks[name] = evidence
        elif reason := _uselessness(cells):
            left_out[name] = reason
        elif len(kept) == MOST_ATTRIBUTES:
            left_out[name] = f"Only the {MOST_ATTRIBUTES} best-filled attributes are used."
        else:
            kept.append(name)
    quantities = [name for name in sorted(kept) if _is_a_quantity(attributes[name])]
    categories = [name for name in sorted(kept) if name not in quantities]
    return Screened(Layout(tuple(categories), tuple(quantities), unit, in_the_us), leaks, left_out)


def leak(cells: pd.Series, carriers: pd.Series) -> str:
    """A driver's name or a truck's number would tell the carrier perfectly, and no open load has one."""
    booked, waiting = cells[carriers.notna()], cells[carriers.isna()]
    if booked.count() < ENOUGH_LOADS:
        return ""
    filled, filled_early = booked.notna().mean(), waiting.notna().mean()
    if filled * len(waiting) >= ENOUGH_LOADS / 2 and filled_early < SELDOM * filled:
        return f"{filled:.0%} of booked loads have it, but only {filled_early:.0%} of the others."
    if waiting.isin(booked.dropna()).mean() >= SELDOM * filled:
        return ""
    return _names_the_carrier(booked.dropna(), carriers)


def _names_the_carrier(cells: pd.Series, carriers: pd.Series) -> str:
    earlier = carriers[cells.index].groupby(cells).shift().dropna()
    own = carriers[earlier.index]
    # Where one carrier has nearly everything, any attribute seems to name it.
    if len(own) < ENOUGH_LOADS or own.value_counts(normalize=True).iloc[0] > 1 - SELDOM:
        return ""
    share = (earlier == own).mean()
    return (
        f"It names the carrier: {share:.0%} of repeated values went to the same one." if share >= NEARLY_ALWAYS else ""
    )


def _uselessness(cells: pd.Series) -> str:
    filled = cells.dropna()
    if holds_times(filled):
        return "It holds times."
    if len(filled) >= ENOUGH_LOADS and filled.nunique() > MOSTLY_DIFFERENT * len(filled) and not holds_numbers(filled):
        return "Nearly every load has a different value."
    return ""


def _is_a_quantity(cells: pd.Series) -> bool:
    """Whole numbers that all have the same four digits or more are codes, such as customers' numbers."""
    filled = cells.dropna()
    is_a_code = filled.str.fullmatch(r"\d{4,}").all() and filled.str.len().nunique() == 1
    return (
        holds_numbers(filled)
        and filled.nunique() > FEW_VALUES
        and not (is_a_code and filled.nunique() < SELDOM * len(filled))
    )
