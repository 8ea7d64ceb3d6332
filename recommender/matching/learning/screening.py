"""Which attributes describe a load as it was offered, and so can be matched on."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from intake.parsing import column_types
from recommender.matching.terms import FacetLayout
from scoring.ml.attributes import leak_tests
from scoring.ml.attributes.contact_details import contact_details
from scoring.ml.attributes.leaks import AFTERWARDS, AT_THE_START

MOST_ATTRIBUTES = 12
ENOUGH_LOADS = 20


@dataclass(frozen=True)
class Screened:
    layout: FacetLayout
    leaks: dict[str, str]
    left_out: dict[str, str]
    kept_out: list[str]


def screen(
    attributes: pd.DataFrame,
    carriers: pd.Series,
    said: Mapping[str, str],
    kept_out: Mapping[str, str],
    unit: str,
    in_the_us: bool,
) -> Screened:
    """From a sample of loads, whose carrier is blank until they are booked."""
    leaks = {}
    left_out = {**contact_details(attributes, said), **kept_out}
    barred = list(left_out)
    attributes = attributes.drop(columns=barred, errors="ignore")
    kept: list[str] = []
    best_filled = attributes.count().sort_index().sort_values(ascending=False, kind="stable")
    for name in best_filled.index:
        evidence = _leak(attributes[name], carriers, said.get(name, ""))
        reason = _uselessness(attributes[name])
        if evidence:
            leaks[name] = evidence
        elif reason:
            left_out[name] = reason
        elif len(kept) == MOST_ATTRIBUTES:
            left_out[name] = f"Only the {MOST_ATTRIBUTES} best-filled attributes are used."
        else:
            kept.append(name)
    quantities = tuple(name for name in sorted(kept) if _goes_into_bands(attributes[name]))
    categories = tuple(name for name in sorted(kept) if name not in quantities)
    layout = FacetLayout(categories, quantities, unit, in_the_us)
    return Screened(layout, leaks, left_out, barred)


def _leak(cells: pd.Series, carriers: pd.Series, when_known: str) -> str:
    """A driver's name or a truck's number would tell the carrier, and no open load has one."""
    if when_known == AT_THE_START:
        return ""
    if when_known == AFTERWARDS:
        return leak_tests.MARKED_AS_AFTERWARDS
    is_booked = carriers.notna().to_numpy()
    booked = cells[is_booked].dropna()
    if len(booked) < ENOUGH_LOADS:
        return ""
    filling = leak_tests.late_filling(cells.notna().to_numpy(), ~is_booked, is_booked)
    if filling:
        return (
            f"{filling.when_finished:.0%} of booked loads have it, "
            f"but only {filling.while_open:.0%} of the others."
        )
    # Where waiting loads have the same values, it is known in time, however much it tells.
    share_filled = len(booked) / is_booked.sum()
    if cells[~is_booked].isin(booked).mean() >= leak_tests.SELDOM * share_filled:
        return ""
    return leak_tests.names_the_taker(booked, carriers[booked.index], "carrier")


def _uselessness(cells: pd.Series) -> str:
    if column_types.holds_times(cells):
        return "It holds times."
    if cells.count() < ENOUGH_LOADS or column_types.holds_numbers(cells):
        return ""
    if column_types.is_nearly_unique(cells.nunique(), cells.count()):
        return "Nearly every load has a different value."
    return ""


def _goes_into_bands(cells: pd.Series) -> bool:
    if cells.nunique() <= column_types.FEW_VALUES:
        return False
    return column_types.holds_numbers(cells) and not column_types.holds_fixed_width_codes(cells)
