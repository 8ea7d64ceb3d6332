"""The result of a build, for Python and as plain data."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from core.arrays import Flags, Integers
from scoring.ml.builder import removal
from scoring.ml.builder.figures import BuildReport, ColumnQuestion, ColumnShare, VariableFigures
from scoring.ml.builder.model import Model
from scoring.ml.builder.variables.candidates import Variable
from scoring.ml.builder.variables.terms import NumberTerm

CARRIES_MUCH = 0.2
QUESTION = "Is this known before the outcome?"
COMPARED = [
    "rows",
    "rate",
    "mean_probability",
    "auc",
    "accuracy",
    "recall",
    "specificity",
    "precision",
]
LARGEST_LOG = 700


@dataclass(frozen=True)
class Built:
    model: Model
    report: BuildReport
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
        train = pd.Series(self.report["train"])[COMPARED]
        test = pd.Series(self.report["test"])[COMPARED]
        return pd.DataFrame({"train": train, "test": test}, dtype=float)

    def confusion(self, part: Literal["train", "test"] = "test") -> pd.DataFrame:
        counts = self.report[part]["confusion"]
        labels = [self.model.positive, self.model.negative]
        return pd.DataFrame(
            [[counts["tp"], counts["fn"]], [counts["fp"], counts["tn"]]],
            index=pd.Index(labels, name="actual"),
            columns=pd.Index(labels, name="predicted"),
        )


def describe_variables(
    variables: list[Variable],
    fitted: pd.DataFrame,
    spreads: list[float],
) -> list[VariableFigures]:
    return [
        _describe(variable, fitted.iloc[place], spreads[place])
        for place, variable in enumerate(variables)
    ]


def _describe(variable: Variable, fitted: pd.Series, spread: float) -> VariableFigures:
    per = None
    if isinstance(variable.term, NumberTerm) and variable.slot == NumberTerm.VALUE:
        # A round step near its spread, since an odds ratio for each cent would read 1.00.
        per = 10.0 ** int(np.floor(np.log10(2 * spread)))

    def odds_ratio(coefficient: float) -> float:
        return float(np.exp(np.clip(coefficient * (per or 1), -LARGEST_LOG, LARGEST_LOG)))

    return {
        "name": variable.name,
        "column": variable.term.column,
        "coefficient": float(fitted.coefficient),
        "standard_error": float(fitted.standard_error),
        "p": float(fitted.p),
        "vif": float(fitted.vif),
        "per": per,
        "odds_ratio": odds_ratio(fitted.coefficient),
        "odds_low": odds_ratio(fitted.low),
        "odds_high": odds_ratio(fitted.high),
        "separated": bool(fitted.separated),
    }


def shares_of(
    model: Model,
    table: pd.DataFrame,
    rows: Integers,
    is_yes: Flags,
) -> list[ColumnShare]:
    """Each column's part in the gap in log odds between yes rows and no rows, largest first."""
    is_yes = is_yes[rows]
    gaps = {}
    for term in model.terms:
        adds = term.adds(table[term.column].iloc[rows], model.blanks)
        gaps[term.column] = max(float(adds[is_yes].mean() - adds[~is_yes].mean()), 0)
    whole = sum(gaps.values()) or 1
    largest_first = sorted(gaps, key=lambda name: -gaps[name])
    return [{"column": name, "share": gaps[name] / whole} for name in largest_first]


def questions_about(
    shares: list[ColumnShare],
    strong: Collection[str],
    vouched_for: Collection[str],
) -> list[ColumnQuestion]:
    questions: list[ColumnQuestion] = []
    for share in shares:
        matters = share["share"] >= CARRIES_MUCH or share["column"] in strong
        if matters and share["column"] not in vouched_for:
            questions.append({**share, "question": QUESTION})
    return questions
