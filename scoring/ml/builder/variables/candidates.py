"""The variables that the training rows offer to a model."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from scoring.ml.attributes.leaks import OUTCOME_AUC
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import screening, terms

MOST_VARIABLES = 500
LEAST_VARIABLES = 10
ROWS_FOR_A_VARIABLE = 2
"""Of the rarer outcome. With fewer, some mixture of the variables always separates the outcomes."""


@dataclass(frozen=True)
class Candidate:
    name: str
    term: terms.Term
    slot: int


@dataclass(frozen=True)
class Offer:
    candidates: list[Candidate]
    removals: list[Removal]
    prepared: dict[str, str]
    """What was done to each column."""
    strong: list[str]
    """Measurements that come near to giving the outcome away. Only a person can tell if they are honest."""


def offer_of(table: pd.DataFrame, train: Integers, is_yes: Flags, keep: Collection[str], blanks: list[str]) -> Offer:
    """The columns are typed. Those to `keep` are never taken for ids or leaks."""
    candidates, removals, prepared, strong = [], [], {}, []
    for name, whole in table.items():
        column = whole.iloc[train]
        found = screening.unusable(column)
        if not found and name not in keep:
            found = screening.as_an_id(column, len(table))
        if not found and name not in keep:
            auc = screening.auc_alone(column, is_yes[train])
            found = screening.as_a_leak(column, is_yes[train], auc)
            strong += [name] if auc >= OUTCOME_AUC and not found else []
        if found:
            removals.append(found)
            continue
        is_category = screening.holds_categories(column)
        recipe = terms.for_categories(column, blanks) if is_category else terms.for_numbers(column)
        candidates += [Candidate(variable, recipe.term, slot) for slot, variable in recipe.variables.items()]
        if not recipe.variables:
            removals.append(Removal(name, Step.CONSTANT, "It has no two values that are common enough to compare."))
        elif recipe.words:
            prepared[name] = recipe.words
    removals.sort(key=lambda own: list(Step).index(own.step))

    rarer = int(min(is_yes[train].sum(), (~is_yes[train]).sum()))
    room = int(np.clip(rarer // ROWS_FOR_A_VARIABLE, LEAST_VARIABLES, MOST_VARIABLES))
    if len(candidates) > room:
        centred = is_yes[train] - is_yes[train].mean()
        strength = [abs(own @ centred) / own.std() for own in values_of(candidates, table, train, blanks)]
        ranked = sorted(range(len(candidates)), key=lambda place: (-strength[place], candidates[place].name))
        reason = f"These rows can bear {room} variables, and by itself it was among the weakest of {len(candidates):,}."
        removals += [Removal(candidates[place].name, Step.TOO_MANY, reason) for place in reversed(ranked[room:])]
        candidates = [candidates[place] for place in sorted(ranked[:room])]
    return Offer(candidates, removals, prepared, strong)


def values_of(
    candidates: Sequence[Candidate], table: pd.DataFrame, rows: Integers, blanks: list[str]
) -> Iterator[Floats]:
    for term, own in groupby(candidates, key=lambda candidate: candidate.term):
        read = term.read(table[term.column].iloc[rows], blanks)
        yield from (term.variable(read, candidate.slot) for candidate in own)


def design_of(
    candidates: Sequence[Candidate], table: pd.DataFrame, rows: Integers, blanks: list[str], dtype: type = float
) -> Floats:
    """A row of ones, and then a row for each candidate."""
    design: Floats = np.ones((len(candidates) + 1, len(rows)), dtype)
    for place, values in enumerate(values_of(candidates, table, rows, blanks), start=1):
        design[place] = values
    return design


def weighted(candidates: Sequence[Candidate], coefficients: Sequence[float]) -> list[terms.Term]:
    by_term = groupby(zip(candidates, coefficients, strict=True), key=lambda pair: pair[0].term)
    return [term.weighted({own.slot: float(weight) for own, weight in pairs}) for term, pairs in by_term]
