"""Removing variables that the others already explain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.refusal import Refusal
from core.spelling import plain_name
from scoring.ml.builder import removal
from scoring.ml.builder.removal import Removal, Step
from scoring.ml.builder.variables import cells

MAX_VIF = 10.0
RIDGE = 1e-11
"""Lets the correlations be inverted when one variable is a copy of another."""
EXACT = 1e7
"""A VIF above this is infinite but for rounding."""
TIE = 1e-9
PARTNER = 0.25


class Independent(NamedTuple):
    table: pd.DataFrame
    removed: pd.DataFrame


def remove_collinear(table: pd.DataFrame, max_vif: float = MAX_VIF) -> Independent:
    """Drops constant columns, and then the column with the highest VIF until none is above `max_vif`.

    Every column must hold numbers, with no blanks. It returns what is left, and the removals in order.
    """
    check_limit(max_vif)
    names, matrix = [str(name) for name in table.columns], cells.matrix_of(table)
    if not len(table):
        raise Refusal("The table has no rows.")
    varies = np.ptp(matrix, axis=1) > 0
    constant = [Removal(names[own], Step.CONSTANT, "It always has the same value.") for own in np.flatnonzero(~varies)]
    places, matrix = np.flatnonzero(varies), matrix[varies]
    standardise(matrix)
    kept, removed = eliminate(correlations_of(matrix), [names[place] for place in places], max_vif)
    return Independent(table.iloc[:, places[kept]], removal.as_frame([*constant, *removed]))


def check_limit(max_vif: float) -> None:
    if not max_vif >= 1:
        raise Refusal(f"The limit on VIF must be 1 or more, and {max_vif:g} is not.")


def standardise(matrix: Floats) -> tuple[Floats, Floats]:
    """In place, a row for each variable. It returns their means and standard deviations."""
    means = matrix.mean(axis=1)
    matrix -= means[:, None]
    scales = np.sqrt(np.einsum("ij,ij->i", matrix, matrix) / matrix.shape[1])
    matrix /= scales[:, None]
    return means, scales


def correlations_of(standardised: Floats) -> Floats:
    return standardised @ standardised.T / standardised.shape[1]


def vifs_of(correlations: Floats) -> Floats:
    """The diagonal of the inverse is what regressing each variable on all the others would give."""
    return _inverse(correlations).diagonal()


def eliminate(correlations: Floats, names: Sequence[str], max_vif: float) -> tuple[list[int], list[Removal]]:
    kept, removed = list(range(len(names))), []
    while len(kept) > 1:
        inverse = _inverse(correlations[np.ix_(kept, kept)])
        vifs = np.minimum(np.abs(inverse.diagonal()), EXACT)
        if vifs.max() < EXACT and vifs.max() <= max_vif * (1 + TIE):
            break
        # Among equals the last by name goes, so that the order of the columns makes no difference.
        worst = max(np.flatnonzero(vifs >= vifs.max() * (1 - TIE)), key=lambda place: plain_name(names[kept[place]]))
        pull = np.abs(inverse[worst])
        pull[worst] = 0
        partners = cells.listed([names[kept[o]] for o in np.argsort(-pull) if pull[o] >= PARTNER * pull.max()], 3)
        name, vif = names[kept.pop(worst)], float(vifs[worst])
        if vif == EXACT:
            removed.append(Removal(name, Step.COLLINEAR, f"It follows exactly from {partners}: its VIF is infinite."))
        else:
            reason = f"It says much the same as {partners}: its VIF was {vif:,.1f}, above {max_vif:g}."
            removed.append(Removal(name, Step.COLLINEAR, reason, vif))
    return kept, removed


def _inverse(correlations: Floats) -> Floats:
    return np.asarray(np.linalg.inv(correlations + RIDGE * np.eye(len(correlations))), dtype=float)
