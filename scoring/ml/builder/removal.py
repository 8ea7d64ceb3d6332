"""The record of what was left out of a model."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum

import pandas as pd

from scoring.ml.builder.figures import RemovalRecord

COLUMNS = ["name", "step", "reason", "figure"]


class Step(StrEnum):
    IGNORED = "ignored"
    DATE = "date"
    CONTACT = "contact"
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
    can_be_kept: bool = False
    """Whether a person who knows better can overrule it."""

    def to_json(self) -> RemovalRecord:
        return {
            "name": self.name,
            "step": self.step.value,
            "reason": self.reason,
            "figure": self.figure,
            "can_be_kept": self.can_be_kept,
        }


def as_frame(removals: Iterable[Removal]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, removals), columns=COLUMNS)
