"""Fitted models over an encoded matrix, as plain data.

Each gives log odds, and what each column adds to them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from core.arrays import Floats
from core.caching import cached
from core.odds import expit


@dataclass(frozen=True)
class Predictor(ABC):
    @abstractmethod
    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        """`age` is in days."""

    @abstractmethod
    def parts(self, matrix: Floats, age: Floats) -> Floats: ...

    def to_json(self) -> dict[str, Any]:
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        stored["kind"] = type(self).__name__
        if "members" in stored:
            stored["members"] = [member.to_json() for member in stored["members"]]
        return stored


@dataclass(frozen=True)
class Linear(Predictor):
    weights: list[float]
    intercept: float

    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        return (matrix @ np.array(self.weights, matrix.dtype)).astype(float) + self.intercept

    def parts(self, matrix: Floats, age: Floats) -> Floats:
        return matrix * np.array(self.weights)


@dataclass(frozen=True)
class Trees(Predictor):
    model: str
    """In XGBoost's own JSON."""

    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        return self._booster.inplace_predict(matrix, predict_type="margin").astype(float)

    def parts(self, matrix: Floats, age: Floats) -> Floats:
        from xgboost import DMatrix  # noqa: PLC0415

        rows = DMatrix(matrix, nthread=1)
        parts = self._booster.predict(rows, pred_contribs=True, approx_contribs=True)
        # The last column is the intercept.
        return parts[:, :-1].astype(float)

    @cached
    def _booster(self) -> Any:
        # Imported late, because a worker that forks after OpenMP has started would hang.
        from xgboost import Booster  # noqa: PLC0415

        return Booster({"nthread": 1}, model_file=bytearray(self.model, "utf-8"))


@dataclass(frozen=True)
class Mean(Predictor):
    members: list[Predictor]

    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        return np.mean([member.log_odds(matrix, age) for member in self.members], axis=0)

    def parts(self, matrix: Floats, age: Floats) -> Floats:
        return np.mean([member.parts(matrix, age) for member in self.members], axis=0)


@dataclass(frozen=True)
class Staged(Predictor):
    """One member for each stage of life."""

    members: list[Predictor]
    begins: list[float]
    """The age at which each stage but the first begins."""

    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        return self._by_stage("log_odds", matrix, age, np.empty(len(matrix)))

    def parts(self, matrix: Floats, age: Floats) -> Floats:
        return self._by_stage("parts", matrix, age, np.empty(matrix.shape))

    def opinions(self, matrix: Floats, age: Floats) -> Floats:
        """Every member's log odds, whatever the stage."""
        return np.column_stack([member.log_odds(matrix, age) for member in self.members])

    def _by_stage(self, method: str, matrix: Floats, age: Floats, into: Floats) -> Floats:
        stages = np.searchsorted(self.begins, age, side="right")
        for stage in np.unique(stages):
            rows = stages == stage
            into[rows] = getattr(self.members[stage], method)(matrix[rows], age[rows])
        return into


@dataclass(frozen=True)
class Network(Staged):
    """Sigmoid layers over the stages' opinions and the age. Its own stage's member explains it."""

    layers: list[tuple[list[list[float]], list[float]]]

    def log_odds(self, matrix: Floats, age: Floats) -> Floats:
        *hidden, (weights, bias) = self.layers
        values = self.inputs(self.opinions(matrix, age), age)
        for layer_weights, layer_bias in hidden:
            values = expit(values @ np.array(layer_weights) + layer_bias)
        return (values @ np.array(weights) + bias)[:, 0]

    @staticmethod
    def inputs(opinions: Floats, age: Floats) -> Floats:
        return np.column_stack([opinions, np.log1p(age)])


def from_json(stored: dict[str, Any]) -> Predictor:
    kinds: dict[str, Callable[..., Predictor]] = {
        kind.__name__: kind for kind in (Linear, Trees, Mean, Staged, Network)
    }
    arguments = dict(stored)
    kind = kinds[arguments.pop("kind")]
    if "members" in arguments:
        arguments["members"] = [from_json(member) for member in arguments["members"]]
    return kind(**arguments)
