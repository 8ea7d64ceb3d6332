"""The formula: a weight for each signal, and a scale that turns their sum into a percentage."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.odds import expit
from recommender.matching.offer import Offer, Singles
from recommender.matching.profiles import Profile
from recommender.matching.signals import LOAD_SIGNALS, TERM_SIGNALS, Signals
from recommender.matching.terms import Layout

ONE_IN = 10
"""A match is the chance that a load is the one booked, out of so many."""

USUAL_TERM_WEIGHTS = dict(zip(TERM_SIGNALS, (0.05, 0.02, 0.1, 0.1, 0.4), strict=True))
USUAL_LOAD_WEIGHTS = dict(zip(LOAD_SIGNALS, (0.5, 0.3, 0.2, 0.2, 0.1, 1.2, 2.5, 1.2), strict=True))
DEPTHS = (0, 3, 30, 300)
USUAL_SCALE = ((0.8, 0.8, 0.8, 0.8), (0, -0.7, -1.2, -1.2))
USUAL_CEILING = 0.9
BROAD_FACETS = ("mode", "equipment", "trailer", "weight", "distance", "rate")


@dataclass(frozen=True)
class Scores:
    """For one carrier, over the loads of an offer."""

    signals: Signals
    model: "Model"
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
        """What each facet and each of `LOAD_SIGNALS` adds to some loads' totals, with all dismissals apart."""
        added, names = self.signals.of(positions) * self.model.weights, self.model.layout.facets
        added[:, self.model.is_stretched] *= self.offer.stretch(self.model.importance)[positions, None]
        by_facet = added[:, : -len(LOAD_SIGNALS)].reshape(len(positions), len(names), len(TERM_SIGNALS))
        parts = [by_facet[..., :-1].sum(axis=2), added[:, -len(LOAD_SIGNALS) :], by_facet[..., -1].sum(axis=1)]
        names = [*names, *LOAD_SIGNALS, "dismissed"]
        return [dict(zip(names, row, strict=True)) for row in np.column_stack(parts).tolist()]

    def best_first(self, among: Integers | None = None, count: int | None = None) -> Integers:
        """Positions in the offer. Of equal loads, the one that closes sooner comes first."""
        among = np.arange(len(self.offer)) if among is None else among
        if count and count < len(among):
            among = among[self.total[among] >= np.partition(self.total[among], -count)[-count]]
        return among[np.lexsort((self.offer.loads.closes_at[among], -self.total[among]))][:count]


@dataclass(frozen=True)
class Model:
    layout: Layout
    weights: Floats
    """In the order of a trial's signals."""
    scale: Floats
    """Slopes and offsets at the `DEPTHS`. The longer a record, the more any load has in common with it by chance."""
    ceiling: float = USUAL_CEILING
    """The highest chance. However well a load suits, another of the ten may suit as well."""

    @classmethod
    def usual(cls, layout: Layout) -> Self:
        """Serves until there is history to learn from, and is where learning starts."""
        by_term = np.tile(list(USUAL_TERM_WEIGHTS.values()), (len(layout.facets), 1))
        # A dismissal says little about a load's kind, which the carrier shares with most that it does want.
        by_term[np.isin(layout.facets, BROAD_FACETS), -1] = 0
        return cls(layout, np.append(by_term, list(USUAL_LOAD_WEIGHTS.values())), np.array(USUAL_SCALE))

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
        """By weight, whether it is part of a facet's `importance`. A dismissal speaks for its own terms alone."""
        by_term = np.tile(np.array(TERM_SIGNALS) != "dismissed", len(self.layout.facets))
        return np.append(by_term, np.zeros(len(LOAD_SIGNALS), dtype=bool))

    def score(self, profile: Profile, offer: Offer) -> Scores:
        signals = Signals(profile, offer)
        total = signals.weighed(self.term_weights, self.load_weights, offer.stretch(self.importance))
        return Scores(signals, self, total, 100 * self.chance(total, profile.depth))

    def chance(self, total: Floats | Singles, depth: Any) -> Floats:
        slope, offset = self.scale_at(depth)
        return np.asarray(self.ceiling * expit(total * slope + offset - np.log(ONE_IN * self.ceiling - 1)))

    def scale_at(self, depth: Any) -> list[Any]:
        """The slope and the offset for a carrier with so many past loads."""
        return [np.interp(np.log1p(depth), np.log1p(DEPTHS), own) for own in self.scale]

    def to_json(self) -> dict[str, Any]:
        rows = zip(self.layout.facets, self.term_weights.round(5).tolist(), strict=True)
        return {
            "layout": asdict(self.layout),
            "facets": {facet: dict(zip(TERM_SIGNALS, own, strict=True)) for facet, own in rows},
            "loads": dict(zip(LOAD_SIGNALS, self.load_weights.round(5).tolist(), strict=True)),
            "scale": self.scale.round(5).tolist(),
            "ceiling": round(self.ceiling, 5),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any], layout: Layout | None = None) -> Self:
        """On another layout than its own, the facets that it does not know count for nothing."""
        own = stored["layout"]
        layout = layout or Layout(**own | {name: tuple(own[name]) for name in ("categories", "quantities")})
        weights = [stored["facets"].get(facet, {}).get(name, 0) for facet in layout.facets for name in TERM_SIGNALS]
        weights += [stored["loads"][name] for name in LOAD_SIGNALS]
        return cls(layout, np.array(weights, dtype=float), np.array(stored["scale"]), stored["ceiling"])


def whole_percent(match: Floats) -> Integers:
    """As it is shown and filtered."""
    return np.rint(match).astype(np.int64)
