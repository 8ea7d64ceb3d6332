"""A fitted logistic model: an encoder, weights and an intercept."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.odds import expit
from scoring.ml.encoding import Encoder


@dataclass(frozen=True)
class Formula:
    encoder: Encoder
    weights: Floats
    intercept: float

    def contributions(self, features: pd.DataFrame) -> pd.DataFrame:
        """What each feature adds to the average row's log odds, which are the intercept."""
        weights = np.split(self.weights, np.cumsum([term.width for term in self.encoder.terms])[:-1])
        parts = {
            term.name: term.encode(features[term.name]) @ own
            for term, own in zip(self.encoder.terms, weights, strict=True)
        }
        return pd.DataFrame(parts, index=features.index)

    def probability(self, features: pd.DataFrame) -> Floats:
        return np.asarray(expit(self.intercept + self.contributions(features).to_numpy().sum(axis=1)))

    def to_json(self) -> dict[str, Any]:
        return {"terms": self.encoder.to_json(), "weights": self.weights.tolist(), "intercept": self.intercept}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Encoder.from_json(stored["terms"]), np.array(stored["weights"], dtype=float), stored["intercept"])
