"""The record of what was left out of a model."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from enum import StrEnum

import pandas as pd


class Step(StrEnum):
    IGNORED = "ignored"
    DATE = "date"
    CONSTANT = "constant"
    ID = "id"
    LEAK = "leak"
    TOO_MANY = "too many"
    COLLINEAR = "collinear"
    INSIGNIFICANT = "insignificant"


@dataclass(frozen=True)
class Removal:
    name: str
    step: Step
    reason: str
    figure: float | None = None
    """The VIF or the p-value that decided it."""


def as_frame(removals: Iterable[Removal]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, removals), columns=[field.name for field in fields(Removal)])
