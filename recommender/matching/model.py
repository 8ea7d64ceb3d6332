"""The formula: a weight for each signal, and a scale that turns their sum into a percentage."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.odds import expit
from recommender.matching.offer import Offer, Singles
from recommender.matching.profiles import Profile
from recommender.matching.signals import LOAD_SIGNALS, TERM_SIGNALS, Signals
from recommender.matching.terms import FacetLayout

ONE_IN = 10
"""A match is the chance that a load is the one booked, out of so many."""

USUAL_TERM_WEIGHTS = {
    "latest share": 0.05,
    "usual share": 0.02,
    "recent hold": 0.1,
    "lasting hold": 0.1,
    "dismissed": 0.4,
}
USUAL_LOAD_WEIGHTS = {
    "cosine": 0.5,
    "near origins": 0.3,
    "near destinations": 0.2,
    "starts near deliveries": 0.2,
    "ends near pickups": 0.1,
    "stated equipment": 1.2,
    "stated home": 2.5,
    "stated destination": 1.2,
}
DEPTHS = (0, 3, 30, 300)
USUAL_SCALE = ((0.8, 0.8, 0.8, 0.8), (0, -0.7, -1.2, -1.2))
USUAL_CEILING = 0.9
BROAD_FACETS = ("mode", "equipment", "trailer", "weight", "distance", "rate")


@dataclass(frozen=True)
class MatchScores:
    """For one carrier, over the loads of an offer."""

    signals: Signals
    model: "MatchModel"
    total: Singles
    match: Floats
    """From 0 to 100. It rises with the total."""

    @property
    def profile(self) -> Profile:
        return self.signals.profile

    @property
    def offer(self) -> Offer:
        return self.signals.offer

    def adds(self, positions: Integers) -> list[dict[str, float]]:
        """What each facet and each of `LOAD_SIGNALS` adds to some loads, with dismissals apart."""
        facets = self.model.layout.facets
        added = self.signals.of(positions) * self.model.weights
        stretch = self.offer.stretch(self.model.importance)
        added[:, self.model.is_stretched] *= stretch[positions, None]
        by_term, by_load = np.hsplit(added, [-len(LOAD_SIGNALS)])
        by_term = by_term.reshape(len(positions), len(facets), len(TERM_SIGNALS))
        hauled = by_term[..., :-1].sum(axis=2)
        dismissed = by_term[..., -1].sum(axis=1)
        names = [*facets, *LOAD_SIGNALS, "dismissed"]
        rows = np.column_stack([hauled, by_load, dismissed]).tolist()
        return [dict(zip(names, row, strict=True)) for row in rows]

    def best_first(self, among: Integers | None = None, count: int | None = None) -> Integers:
        """Positions in the offer. Of equal loads, the one that closes sooner comes first."""
        if among is None:
            among = np.arange(len(self.offer))
        if count and count < len(among):
            least = np.partition(self.total[among], -count)[-count]
            among = among[self.total[among] >= least]
        order = np.lexsort((self.offer.loads.closes_at[among], -self.total[among]))
        return among[order][:count]


@dataclass(frozen=True)
class MatchModel:
    layout: FacetLayout
    weights: Floats
    """In the order of a trial's signals."""
    scale: Floats
    """Slopes and offsets at the `DEPTHS`. The longer a record, the more a load shares by chance."""
    ceiling: float = USUAL_CEILING
    """The highest chance. However well a load suits, another of the ten may suit as well."""

    @classmethod
    def usual(cls, layout: FacetLayout) -> Self:
        """Serves until there is history to learn from, and is where learning starts."""
        for_a_facet = [USUAL_TERM_WEIGHTS[signal] for signal in TERM_SIGNALS]
        by_term = np.tile(for_a_facet, (len(layout.facets), 1))
        # A dismissal says little about a load's kind, which it shares with most that are wanted.
        by_term[np.isin(layout.facets, BROAD_FACETS), -1] = 0
        by_load = [USUAL_LOAD_WEIGHTS[signal] for signal in LOAD_SIGNALS]
        return cls(layout, np.append(by_term, by_load), np.array(USUAL_SCALE))

    @property
    def term_weights(self) -> Floats:
        return self.weights[: -len(LOAD_SIGNALS)].reshape(-1, len(TERM_SIGNALS))

    @property
    def load_weights(self) -> Floats:
        return self.weights[-len(LOAD_SIGNALS) :]

    @property
    def importance(self) -> Floats:
        """By facet, how much it counts that the carrier has hauled such a load."""
        return np.asarray(self.term_weights[:, :-1].sum(axis=1))

    @property
    def is_stretched(self) -> Flags:
        """By weight, whether it is part of an `importance`.

        A dismissal speaks for its terms alone.
        """
        by_term = np.tile(np.array(TERM_SIGNALS) != "dismissed", len(self.layout.facets))
        return np.append(by_term, np.zeros(len(LOAD_SIGNALS), dtype=bool))

    def score(self, profile: Profile, offer: Offer) -> MatchScores:
        signals = Signals(profile, offer)
        stretch = offer.stretch(self.importance)
        total = signals.weighed(self.term_weights, self.load_weights, stretch)
        return MatchScores(signals, self, total, 100 * self.chance(total, profile.depth))

    def chance(self, total: Floats | Singles, depth: Floats | float) -> Floats:
        slope, offset = self.scale_at(depth)
        log_odds = total * slope + offset - np.log(ONE_IN * self.ceiling - 1)
        return np.asarray(self.ceiling * expit(log_odds))

    def scale_at(self, depth: Floats | float) -> list[Floats | float]:
        """The slope and the offset for a carrier with so many past loads."""
        return [np.interp(np.log1p(depth), np.log1p(DEPTHS), row) for row in self.scale]

    def to_json(self) -> dict[str, Any]:
        facets = {}
        for facet, weights in zip(self.layout.facets, self.term_weights, strict=True):
            facets[facet] = _by_name(TERM_SIGNALS, weights)
        return {
            "layout": asdict(self.layout),
            "facets": facets,
            "loads": _by_name(LOAD_SIGNALS, self.load_weights),
            "scale": self.scale.round(5).tolist(),
            "ceiling": round(self.ceiling, 5),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any], layout: FacetLayout | None = None) -> Self:
        """On another layout than its own, the facets that it does not know count for nothing."""
        layout = layout or FacetLayout.from_json(stored["layout"])
        weights = []
        for facet in layout.facets:
            by_signal = stored["facets"].get(facet, {})
            weights += [by_signal.get(signal, 0) for signal in TERM_SIGNALS]
        weights += [stored["loads"][signal] for signal in LOAD_SIGNALS]
        scale = np.array(stored["scale"])
        return cls(layout, np.array(weights, dtype=float), scale, stored["ceiling"])


def _by_name(signals: tuple[str, ...], weights: Floats) -> dict[str, float]:
    return dict(zip(signals, weights.round(5).tolist(), strict=True))


def whole_percent(match: Floats) -> Integers:
    """As it is shown and filtered."""
    return np.rint(match).astype(np.int64)
