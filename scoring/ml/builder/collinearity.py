"""Removing variables that the others already explain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.refusal import Refusal
from core.spelling import plain_name
from scoring.ml.attributes.screening import CONSTANT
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
PARTNERS_NAMED = 3


class Independent(NamedTuple):
    table: pd.DataFrame
    removed: pd.DataFrame


def remove_collinear(table: pd.DataFrame, max_vif: float = MAX_VIF) -> Independent:
    """Drops constant columns, and then the one of highest VIF until none is above `max_vif`.

    Every column must hold numbers, with no blanks. It returns what is left, and the removals.
    """
    check_limit(max_vif)
    matrix = cells.matrix_of(table)
    if not len(table):
        raise Refusal("The table has no rows.")
    varies = np.ptp(matrix, axis=1) > 0
    constant = [Removal(str(name), Step.CONSTANT, CONSTANT) for name in table.columns[~varies]]
    table = table.loc[:, varies]
    matrix = matrix[varies]
    standardise(matrix)
    names = [str(name) for name in table.columns]
    kept, collinear = eliminate(correlations_of(matrix), names, max_vif)
    return Independent(table.iloc[:, kept], removal.as_frame(constant + collinear))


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


def eliminate(
    correlations: Floats,
    names: Sequence[str],
    max_vif: float,
) -> tuple[list[int], list[Removal]]:
    kept = list(range(len(names)))
    removed = []
    while len(kept) > 1:
        inverse = _inverse(correlations[np.ix_(kept, kept)])
        vifs = np.minimum(np.abs(inverse.diagonal()), EXACT)
        if vifs.max() < EXACT and vifs.max() <= max_vif * (1 + TIE):
            break
        kept_names = [names[place] for place in kept]
        # Among equals the last by name goes, so that the order of the columns makes no difference.
        equals = np.flatnonzero(vifs >= vifs.max() * (1 - TIE)).tolist()
        worst = max(equals, key=lambda place: plain_name(names[kept[place]]))
        partners = _partners(inverse, worst, kept_names)
        removed.append(_removal(kept_names[worst], float(vifs[worst]), partners, max_vif))
        del kept[worst]
    return kept, removed


def _partners(inverse: Floats, place: int, names: list[str]) -> str:
    """The variables that explain most of this one."""
    pull = np.abs(inverse[place])
    pull[place] = 0
    partners = [names[other] for other in np.argsort(-pull) if pull[other] >= PARTNER * pull.max()]
    return cells.listed(partners, PARTNERS_NAMED)


def _removal(name: str, vif: float, partners: str, max_vif: float) -> Removal:
    if vif == EXACT:
        reason = f"It follows exactly from {partners}: its VIF is infinite."
        return Removal(name, Step.COLLINEAR, reason)
    reason = f"It says much the same as {partners}: its VIF was {vif:,.1f}, above {max_vif:g}."
    return Removal(name, Step.COLLINEAR, reason, vif)


def _inverse(correlations: Floats) -> Floats:
    ridge = RIDGE * np.eye(len(correlations))
    return np.asarray(np.linalg.inv(correlations + ridge), dtype=float)
