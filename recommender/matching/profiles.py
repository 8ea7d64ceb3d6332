"""What is known of one carrier at a moment, and the signals that this gives for each load on offer."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan

import numpy as np
from numpy.typing import NDArray

from recommender.matching import places
from recommender.matching.index import Index, Market, fading
from recommender.matching.offer import Offer, spots
from recommender.matching.places import Place
from recommender.matching.terms import BLANK, ENDS, spelling
from scoring.ml.arrays import Flags, Floats, Integers

TERM_SIGNALS = ("latest share", "usual share", "recent hold", "lasting hold", "dismissed")
LOAD_SIGNALS = (
    *("cosine", "near origins", "near destinations", "near deliveries"),
    *("stated equipment", "stated home", "stated destination"),
)

HALF_LIVES_IN_LOADS = (4, 40)
SAVED_COUNTS_AS = 0.5
SHARE_STEEPNESS = 20
HOLD_DOUBT = 1.0
LEAST_HOLD = 0.1
NEAR_KM = 80.0
MOST_ANCHORS = 24
USUAL_RADIUS_KM = 160.0
LOADS_TO_HALVE_PREFERENCES = 10


@dataclass(frozen=True)
class Stated:
    """What a carrier has said and done, apart from booking."""

    equipment: str = ""
    home: str = ""
    radius: float = nan
    destinations: str = ""
    saved: dict[int, float] = field(default_factory=dict)
    """When, by the load's key."""
    dismissed: dict[int, float] = field(default_factory=dict)

    @property
    def equipment_names(self) -> list[str]:
        """A name may hold a comma itself, so each entry counts whole as well as in pieces."""
        entries = re.split(r"[;|\n]", self.equipment)
        names = (name.strip() for entry in entries for name in (entry, *re.split(r"[,/]", entry)))
        return list(dict.fromkeys(filter(None, names)))


class Profile:
    def __init__(self, index: Index, market: Market, carrier: str, stated: Stated, moment: float) -> None:
        self.index, self.market, self.stated = index, market, stated
        self.booked = index.bookings_of(carrier, moment)
        saved, saved_at = self._reacted(stated.saved, moment)
        is_extra = ~np.isin(saved, self.booked)
        self.saved, self.dismissed = saved[is_extra], self._reacted(stated.dismissed, moment)[0]

        self.rows = np.concatenate([self.booked, self.saved])
        times = np.concatenate([index.booked_at[self.booked], saved_at[is_extra]])
        self.worth = np.where(np.arange(len(self.rows)) < len(self.booked), 1, SAVED_COUNTS_AS)
        later = len(times) - np.searchsorted(np.sort(times), times, side="right")
        self.by_count = self.worth * np.exp2(-later / np.array(HALF_LIVES_IN_LOADS)[:, None])
        self.by_time = self.worth * fading(market.latest - times)
        self.terms = index.terms[self.rows]

    @property
    def depth(self) -> float:
        """How much history there is to go by, in loads."""
        return float(self.worth.sum())

    @cached_property
    def home(self) -> Place:
        return self.index.vocabulary.place(self.stated.home)

    @cached_property
    def home_point(self) -> Floats:
        return self.index.locate(self.home)

    @property
    def radius_km(self) -> float:
        unit = places.KILOMETRES_IN[self.index.vocabulary.layout.unit]
        return USUAL_RADIUS_KM if isnan(self.stated.radius) else max(self.stated.radius * unit, 1)

    def signals(self, offer: Offer) -> tuple[Floats, Floats]:
        """A row for each of `TERM_SIGNALS` over the offer's terms, and one for each of `LOAD_SIGNALS` over its loads.

        Each is zero where nothing is known.
        """
        tally = Tally(offer, self.terms)
        by_term = np.zeros((len(TERM_SIGNALS), len(offer.terms)))
        for signal, weights in zip(by_term[:2], self.by_count, strict=True):
            signal[tally.met] = np.log1p(SHARE_STEEPNESS * tally.of(weights) / (weights.sum() + 1))
        for signal, weights, booked, total in zip(
            by_term[2:4], self.by_time, offer.booked, self.market.totals[1:], strict=True
        ):
            signal[:] = _hold(tally, weights, booked, total) * self.depth / (self.depth + HOLD_DOUBT)
        if self.dismissed.size:
            refused, hauled = Tally(offer, self.index.terms[self.dismissed]), np.zeros(len(offer.terms))
            hauled[tally.met] = tally.of(self.by_count[-1])
            by_term[4, refused.met] = -np.log1p(
                refused.of(np.ones(len(self.dismissed))) / (1 + hauled[refused.met]) ** 0.5
            )
        by_term[:, offer.terms == BLANK] = 0
        nearness = [self._nearness(offer, *ends) for ends in (("origin",) * 2, ("destination",) * 2, ENDS)]
        # Preferences count in full for a new carrier, and less with each load that it books.
        stated = self.fits(offer) / (1 + len(self.booked) / LOADS_TO_HALVE_PREFERENCES)
        return by_term, np.vstack([self.cosine(offer, tally), *nearness, *stated])

    def cosine(self, offer: Offer, tally: "Tally | None" = None) -> Floats:
        """Each load's mean TF-IDF cosine with the carrier's loads, which is one product with their mean."""
        tally = tally or Tally(offer, self.terms)
        lengths = np.sqrt(np.maximum((self.market.rarity(self.terms) ** 2).sum(axis=1), 1e-12))
        mean = np.zeros(len(offer.terms))
        mean[tally.met] = tally.of(self.worth / lengths) / max(self.depth, 1)
        return offer.summed(mean * offer.rarity**2) / offer.lengths

    def anchors(self, end: str) -> tuple[Floats, Floats]:
        """The spots where it has most often been lately, and the share of its loads at each."""
        weights = self.by_count[-1]
        recent = weights > weights.max(initial=0) / 2**8
        points, positions = spots(getattr(self.index, f"{end}_point")[self.rows[recent]])
        shares = np.bincount(positions, weights[recent], len(points)) / (weights.sum() + 1) * points.any(axis=1)
        top = np.argsort(-shares, kind="stable")[:MOST_ANCHORS]
        return points[top], shares[top]

    def _nearness(self, offer: Offer, end: str, own_end: str) -> Floats:
        (points, positions), (anchors, shares) = offer.spots[end], self.anchors(own_end)
        squared = (1 - points @ anchors.T) * np.float32(2 * (places.EARTH_RADIUS / NEAR_KM) ** 2)
        return np.asarray(np.log1p(SHARE_STEEPNESS * (1 / (1 + squared) @ shares.astype(np.float32)))[positions])

    def fits(self, offer: Offer) -> Floats:
        """How well each load suits the stated equipment, home and destinations, in a row for each."""
        loads, vocabulary = offer.loads, self.index.vocabulary
        signals = np.zeros((3, len(offer)))
        if self.stated.equipment_names:
            signals[0] = np.where(self.has_equipment_for(loads), 1, -2) * (loads.facet("equipment") != BLANK)
        if self.home.parts:
            signals[1] = self._closeness(offer, "origin", self.home, self.radius_km)
        for place in places.several(self.stated.destinations, vocabulary.layout.bare_zips):
            signals[2] = np.maximum(signals[2], self._closeness(offer, "destination", place, NEAR_KM))
        return signals

    def has_equipment_for(self, loads: Index) -> Flags:
        """`Van` also covers `Dry van`, and the other way round."""
        terms, own = loads.facet("equipment"), [set(spelling(name).split()) for name in self.stated.equipment_names]
        words = {term: set(spelling(loads.vocabulary.labels[term]).split()) for term in np.unique(terms)}
        return np.isin(terms, [t for t, its in words.items() if its and any(its <= o or o <= its for o in own)])

    def _closeness(self, offer: Offer, end: str, place: Place, radius: float) -> Floats:
        """1 at the place, a little less at the edge of the radius, and then falling away fast."""
        (points, positions), numbers = offer.spots[end], getattr(offer.loads, end)
        radii = np.nan_to_num(places.kilometres(points, self.index.locate(place)) / radius, nan=np.inf)
        by_distance = np.where(radii <= 1, 1 - np.minimum(radii, 1) / 5, 0.6 / np.maximum(radii, 1) ** 2)[positions]
        is_known = (points.any(axis=1) & np.isfinite(radii))[positions]
        in_region = offer.loads.is_in(numbers, Place(place.parts[-1:]))
        return np.where(offer.loads.is_in(numbers, place), 1, np.where(is_known, by_distance, 0.4 * in_region))

    def _reacted(self, times: dict[int, float], moment: float) -> tuple[Integers, Floats]:
        rows, when = self.index.rows_of(list(times)), np.array(list(times.values()), dtype=float)
        known = (rows >= 0) & (when <= moment)
        return rows[known], when[known]


class Tally:
    """Counts, for the terms on offer, how many of some other loads have each."""

    def __init__(self, offer: Offer, terms: NDArray[np.int32]) -> None:
        positions = offer.position_of_term.take(terms, mode="clip")
        self._loads, facets = np.nonzero(positions >= 0)
        is_met = np.zeros(len(offer.terms), dtype=bool)
        is_met[found := positions[self._loads, facets]] = True
        self.met = np.flatnonzero(is_met)
        """The positions of the terms that any of them has."""
        self._bins = (np.cumsum(is_met) - 1)[found]

    def of(self, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self._bins, weights[self._loads], len(self.met)), dtype=float)


def _hold(tally: Tally, weights: Floats, booked: Floats, total: float) -> Floats:
    """The log of how much more of a term's bookings the carrier has won than of all bookings."""
    if not (own_total := weights.sum()):
        return np.zeros(len(booked))
    usual = (own_total + 1) / (max(total, own_total) + 2)
    won = np.zeros(len(booked))
    won[tally.met] = tally.of(weights)
    ratio = (won / usual + HOLD_DOUBT) / (np.maximum(booked, won) + HOLD_DOUBT)
    return np.asarray(np.log((ratio + LEAST_HOLD) / (1 + LEAST_HOLD)))
