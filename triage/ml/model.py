"""The chance that an item is good: from its scanner's score, or else from its readings.

Items come as a frame of `reference`, `received_at`, `score`, `score_unreadable` and `attributes`.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.odds import expit
from scoring.ml import predictors
from scoring.ml.attributes.values import in_one_spelling, numbers_in
from scoring.ml.encoding import Encoder, Number
from triage.ml.calibration import Curve

STEPS = 10_000
"""A chance is a whole number of these, and never 0 or 1. Thresholds of 0 and 1 therefore check everything."""
FAULT_CODES = 2
"""How many values at each end of a range may be one."""
LEAST_DISTINCT = 10
MARGIN = 0.1
"""As a share of the range."""
COMMON = 0.02
CODE = " (as a code)"
NO_SCORE = "It has no scanner score."
UNREADABLE_SCORE = "Its scanner score is unreadable."


def as_chance(log_odds: Floats) -> Floats:
    return np.clip(np.rint(expit(log_odds) * STEPS), 1, STEPS - 1) / STEPS


def believable(values: Floats) -> tuple[float, float]:
    """The range seen, and a little more. The model knows nothing of what lies beyond, which is most often a fault.

    Items with a fault code are checked and so get verdicts, which must not make the code believable.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) >= LEAST_DISTINCT:
        inner = distinct[FAULT_CODES:-FAULT_CODES]
        width = inner[-1] - inner[0]
        # The last grades of a coarse scale are no strays, and nor is a common value that stands somewhat apart.
        near = max(MARGIN * width, FAULT_CODES * np.diff(inner).max())
        low, high = _widened(inner, np.where(counts >= COMMON * counts.sum(), max(width, near), near))
        distinct = distinct[(distinct >= low) & (distinct <= high)]
    low, high = _widened(distinct, MARGIN * (distinct[-1] - distinct[0]))
    return float(low), float(high)


def _widened(ordered: Floats, margin: Floats) -> tuple[Floats, Floats]:
    # What has never been negative is an amount, and cannot be.
    floor = 0.0 if ordered[0] >= 0 else -np.inf
    return np.maximum(ordered[0] - margin, floor), ordered[-1] + margin


def cells_of(items: pd.DataFrame, names: list[str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(items["attributes"].tolist(), index=items.index, columns=names, dtype=object)


@dataclass(frozen=True)
class Scanner:
    curve: Curve
    limits: tuple[float, float]

    def score(self, items: pd.DataFrame) -> pd.DataFrame:
        is_believable = items["score"].between(*self.limits)
        concern = np.where(is_believable, "", "Its scanner score is outside the usual range.")
        return pd.DataFrame({"chance": as_chance(self.curve(items["score"])), "concern": concern}, index=items.index)


@dataclass(frozen=True)
class Readings:
    """The attributes that a model reads, and what it takes for each to be readable."""

    numbers: dict[str, tuple[float, float]]
    """With the believable range of each."""
    categories: list[str]
    required_since: dict[str, float]
    """Items received from then on must have it. The others are so often blank that a blank is an ordinary value."""
    known_values: dict[str, list[str]]
    """For the categories that seldom get a new one."""

    @property
    def names(self) -> list[str]:
        return sorted({*self.numbers, *self.categories})

    def features(self, cells: pd.DataFrame) -> pd.DataFrame:
        numbers = {name: numbers_in(cells[name]) for name in sorted(self.numbers)}
        labels = in_one_spelling(cells[self.categories]).astype(object)
        labels = labels.rename(columns={name: name + CODE for name in self.numbers})
        return pd.concat([pd.DataFrame(numbers, index=cells.index), labels], axis="columns")

    def concerns(self, cells: pd.DataFrame, features: pd.DataFrame, received_at: pd.Series) -> pd.Series:
        """Each item's first fault, if it has one."""
        found = np.full(len(cells), "", dtype=object)
        for name in reversed(self.names):
            is_blank = cells[name].isna()
            if name in self.numbers:
                is_in_range = features[name].between(*self.numbers[name])
                found[~is_blank & ~is_in_range] = f"Its {name} is outside the usual range."
                found[~is_blank & features[name].isna()] = f"Its {name} is unreadable."
            if name in self.known_values:
                is_known = features[name].isin(self.known_values[name])
                found[~is_blank & ~is_known] = f"Its {name} is not one that the model knows."
            if name in self.required_since:
                found[is_blank & (received_at >= self.required_since[name])] = f"Its {name} is blank."
        found[cells.isna().all(axis="columns")] = "It has no readings."
        return pd.Series(found, index=cells.index, dtype=object)


@dataclass(frozen=True)
class Learned:
    readings: Readings
    encoder: Encoder
    predictor: predictors.Predictor
    curve: Curve
    held_out: dict[str, float]
    """For each item that it learned from, the chance given by a fit that had not seen it."""

    def score(self, items: pd.DataFrame) -> pd.DataFrame:
        cells = cells_of(items, self.readings.names)
        features = self.readings.features(cells)
        chance = as_chance(self.curve(self._log_odds(self.encoder.encode(features))))
        return pd.DataFrame(
            {"chance": chance, "concern": self.readings.concerns(cells, features, items["received_at"])}
        )

    @property
    def usual_blanks(self) -> dict[str, float]:
        """For each reading that may be blank, the share of the verdicts in which it was."""
        optional = set(self.readings.names) - set(self.readings.required_since)
        return {
            term.name: term.share_missing if isinstance(term, Number) else 1 - sum(term.shares)
            for term in self.encoder.terms
            if term.name in optional
        }

    def parts(self, features: pd.DataFrame) -> pd.DataFrame:
        """What each attribute adds to the log odds, before calibration."""
        matrix = self.encoder.encode(features)
        names = [name.removesuffix(CODE) for name in self.encoder.feature_of_column]
        parts = pd.DataFrame(self.predictor.parts(matrix, np.zeros(len(matrix))), index=features.index)
        return parts.T.groupby(np.array(names)).sum().T

    def explain(self, item: pd.DataFrame) -> tuple[float, pd.Series]:
        """The chance of an average item, and what each attribute adds to it for this one, the largest first."""
        features = self.readings.features(cells_of(item, self.readings.names))
        parts, own = self.parts(features).iloc[0], self._log_odds(self.encoder.encode(features))[0]
        usual, chance = as_chance(self.curve(np.array([own - parts.sum(), own])))
        parts *= (chance - usual) / parts.sum() if chance != usual else 0
        return float(usual), parts.sort_values(key=abs, ascending=False)

    def _log_odds(self, matrix: Floats) -> Floats:
        return self.predictor.log_odds(matrix, np.zeros(len(matrix)))


@dataclass(frozen=True)
class QualityModel:
    scanner: Scanner | None
    learned: Learned | None

    def score(self, items: pd.DataFrame, *, unseen: bool = False) -> pd.DataFrame:
        """Each item's `chance` or, if it must be checked whatever the thresholds, the `concern`.

        With `unseen`, items that it learned from are scored as if it had not.
        """
        scored = pd.DataFrame({"chance": np.nan, "concern": NO_SCORE}, index=items.index).astype({"concern": object})
        scanned = self.is_scanned(items)
        if self.scanner and scanned.any():
            scored.loc[scanned] = self.scanner.score(items[scanned])
        if self.learned and not scanned.all():
            own = self.learned.score(items[~scanned])
            if unseen:
                own["chance"] = items["reference"][~scanned].map(self.learned.held_out).fillna(own["chance"])
            scored.loc[~scanned] = own
        scored.loc[items["score_unreadable"], "concern"] = UNREADABLE_SCORE
        return scored.assign(chance=scored["chance"].where(scored["concern"] == ""))

    def is_scanned(self, items: pd.DataFrame) -> pd.Series:
        return items["score"].notna() & (self.scanner is not None)

    def to_json(self) -> dict[str, Any]:
        learned = self.learned and {
            "readings": asdict(self.learned.readings),
            "terms": self.learned.encoder.to_json(),
            "predictor": self.learned.predictor.to_json(),
            "curve": asdict(self.learned.curve),
            "held_out": self.learned.held_out,
        }
        return {"scanner": self.scanner and asdict(self.scanner), "learned": learned}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        scanner, learned = stored["scanner"], stored["learned"]
        return cls(
            scanner and Scanner(Curve(**scanner["curve"]), scanner["limits"]),
            learned
            and Learned(
                Readings(**learned["readings"]),
                Encoder.from_json(learned["terms"]),
                predictors.from_json(learned["predictor"]),
                Curve(**learned["curve"]),
                learned["held_out"],
            ),
        )
