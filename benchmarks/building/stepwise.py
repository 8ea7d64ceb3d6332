"""A clean seeded table, and the plain statsmodels loop that the model builder is held against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.stats.outliers_influence import variance_inflation_factor

TARGET = "outcome"


@dataclass(frozen=True)
class Selected:
    removed: list[str]
    coefficients: pd.Series
    p: pd.Series


def clean_table(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """A third of the columns bear on the outcome, and a sixth are nearly sums of others."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, columns))
    telling = columns // 3
    sums = columns // 6
    for place in range(columns - sums, columns):
        others = random.choice(columns - sums, 3, replace=False)
        parts = inputs[:, others] @ random.uniform(
            0.5,
            1.5,
            3,
        )
        inputs[:, place] = parts + random.uniform(0.1, 0.4) * inputs[:, place]
    log_odds = inputs[:, :telling] @ random.normal(0, 1.5 / telling**0.5, telling) - 1
    values = inputs * random.uniform(0.5, 20, columns) + random.uniform(-50, 200, columns)
    table = pd.DataFrame(values, columns=[f"x{place:02}" for place in range(columns)])
    return table.assign(**{TARGET: (random.random(rows) < expit(log_odds)).astype(int)})


def plain_loop(table: pd.DataFrame, max_vif: float = 10, max_p: float = 0.05) -> Selected:
    inputs = sm.add_constant(table.drop(columns=TARGET))
    removed = []
    while True:
        matrix = inputs.to_numpy()
        by_place = [variance_inflation_factor(matrix, place) for place in range(1, matrix.shape[1])]
        vifs = pd.Series(by_place, index=inputs.columns[1:])
        if vifs.max() <= max_vif:
            break
        removed.append(vifs.idxmax())
        inputs = inputs.drop(columns=removed[-1])
    while True:
        fitted = sm.Logit(table[TARGET], inputs).fit(disp=False)
        p = fitted.pvalues.drop("const")
        if not p.max() > max_p:
            return Selected(removed, fitted.params, p)
        removed.append(p.idxmax())
        inputs = inputs.drop(columns=removed[-1])
