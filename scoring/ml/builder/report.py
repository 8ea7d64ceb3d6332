"""The result of a build, for Python and as plain data."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Integers
from scoring.ml.builder import removal
from scoring.ml.builder.model import Model
from scoring.ml.builder.variables.candidates import Candidate
from scoring.ml.builder.variables.terms import Number

CARRIES_MUCH = 0.2
QUESTION = "Is this known before the outcome?"
COMPARED = ["rows", "rate", "mean_probability", "auc", "accuracy", "recall", "specificity", "precision"]
LARGEST_LOG = 700


@dataclass(frozen=True)
class Built:
    model: Model
    report: dict[str, Any]
    part: pd.Series
    """For each row of the table: train, test, or unused."""

    @property
    def verdict(self) -> str:
        return self.report["verdict"]["headline"]

    @property
    def variables(self) -> pd.DataFrame:
        variables = pd.DataFrame(self.report["variables"])
        return variables if variables.empty else variables.set_index("name")

    @property
    def removed(self) -> pd.DataFrame:
        return pd.DataFrame(self.report["removed"], columns=removal.COLUMNS)

    @property
    def comparison(self) -> pd.DataFrame:
        return pd.DataFrame({part: {name: self.report[part][name] for name in COMPARED} for part in ("train", "test")})

    def confusion(self, part: str = "test") -> pd.DataFrame:
        counts, labels = self.report[part]["confusion"], [self.model.positive, self.model.negative]
        cells = [[counts["tp"], counts["fn"]], [counts["fp"], counts["tn"]]]
        return pd.DataFrame(cells, pd.Index(labels, name="actual"), pd.Index(labels, name="predicted"))


def describe_variable(candidate: Candidate, fitted: pd.Series, spread: float) -> dict[str, Any]:
    """A number's odds ratio is for a round step near its `spread`, since one for each cent would read 1.00."""
    is_amount = isinstance(candidate.term, Number) and candidate.slot == Number.VALUE
    per = 10.0 ** int(np.floor(np.log10(2 * spread))) if is_amount else None
    logs = fitted[["coefficient", "low", "high"]].to_numpy(float) * (per or 1)
    ratios = np.exp(np.clip(logs, -LARGEST_LOG, LARGEST_LOG)).tolist()
    return {
        "name": candidate.name,
        "column": candidate.term.column,
        **{figure: float(fitted[figure]) for figure in ("coefficient", "standard_error", "p", "vif")},
        "per": per,
        **dict(zip(("odds_ratio", "odds_low", "odds_high"), ratios, strict=True)),
        "separated": bool(fitted.separated),
    }


def shares_of(model: Model, table: pd.DataFrame, rows: Integers, is_yes: Flags) -> list[dict[str, Any]]:
    """Each column's part in the gap between the mean log odds of the yes rows and of the no rows, largest first."""
    gaps = {}
    for term in model.terms:
        adds = term.adds(table[term.column].iloc[rows], model.blanks)
        gaps[term.column] = max(float(adds[is_yes[rows]].mean() - adds[~is_yes[rows]].mean()), 0)
    whole = sum(gaps.values()) or 1
    return [{"column": name, "share": gaps[name] / whole} for name in sorted(gaps, key=lambda name: -gaps[name])]


def questions_about(
    shares: list[dict[str, Any]], strong: Collection[str], vouched_for: Collection[str]
) -> list[dict[str, Any]]:
    large = (own for own in shares if own["share"] >= CARRIES_MUCH or own["column"] in strong)
    return [own | {"question": QUESTION} for own in large if own["column"] not in vouched_for]
