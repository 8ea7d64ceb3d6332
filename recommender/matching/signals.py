"""The evidence that a carrier wants each load on offer. Every signal is zero where nothing is known."""

import numpy as np

from core.arrays import Floats, Integers
from recommender.matching import places
from recommender.matching.index import fading
from recommender.matching.offer import Offer, Singles, Stops, stops
from recommender.matching.places import Place
from recommender.matching.profiles import Profile
from recommender.matching.terms import BLANK

TERM_SIGNALS = ("latest share", "usual share", "recent hold", "lasting hold", "dismissed")
"""Each facet has all of these."""
NEARNESS = ("near origins", "near destinations", "starts near deliveries", "ends near pickups")
PREFERENCES = ("stated equipment", "stated home", "stated destination")
LOAD_SIGNALS = ("cosine", *NEARNESS, *PREFERENCES)

SHARE_STEEPNESS = 20
HOLD_DOUBT = 1.0
"""In bookings. It keeps a term that has been booked once from being anyone's for certain."""
LEAST_HOLD = 0.1
NEAR_KM = 80.0
MOST_ANCHORS = 24
LOADS_TO_HALVE_PREFERENCES = 10


class Signals:
    """Worked out once for each distinct term or stop, and spread over the loads only when they are asked for."""

    def __init__(self, profile: Profile, offer: Offer) -> None:
        self.profile, self.offer = profile, offer
        lengths = np.sqrt(np.maximum(offer.market.squared_rarity(profile.terms).sum(axis=1), 1e-12))
        weights = np.vstack([profile.by_count, profile.by_time, profile.worth / lengths])
        latest, usual, recent, lasting, unit_vectors = offer.tally(profile.terms, weights)
        self.by_term = [
            *(
                _share(own, float(weights.sum()))
                for own, weights in zip((latest, usual), profile.by_count, strict=True)
            ),
            *(self._hold(own, half_life) for half_life, own in enumerate((recent, lasting))),
            self._dismissals(lasting),
        ]
        """For each of `TERM_SIGNALS`, over the offer's terms."""
        self.cosine = offer.summed(unit_vectors * offer.squared_rarity / max(profile.depth, 1)) / offer.lengths
        """Each load's mean TF-IDF cosine with the carrier's loads, which is one product with their mean."""
        # A cosine is already divided by the root of how much the load says.
        self._likeness = self.cosine * np.sqrt(offer.stretch(np.ones(offer.cells.shape[1])))

        origins, destinations = offer.stops["origin"], offer.stops["destination"]
        pickups, deliveries = self._anchors("origin"), self._anchors("destination")
        self.fade = 1 / (1 + len(profile.booked) / LOADS_TO_HALVE_PREFERENCES)
        """Preferences count in full for a new carrier, and less with each load that it books."""
        wanted = [self._closeness(destinations, place, NEAR_KM) for place in profile.destinations]
        self._by_group = [
            (_nearness(origins, *pickups), origins.of_load),
            (_nearness(destinations, *deliveries), destinations.of_load),
            (_nearness(origins, *deliveries), origins.of_load),
            (_nearness(destinations, *pickups), destinations.of_load),
            (self.fade * self._equipment(), offer.equipment[1]),
            (self.fade * self._closeness(origins, profile.home, profile.radius_km), origins.of_load),
            (self.fade * np.max([np.zeros(len(destinations.places)), *wanted], axis=0), destinations.of_load),
        ]

    def of(self, positions: Integers) -> Singles:
        """A row for each of some loads: every signal of each facet in turn, and then the `LOAD_SIGNALS`."""
        cells = self.offer.cells[positions]
        by_facet = np.stack([signal[cells] for signal in self.by_term], axis=-1).reshape(len(positions), -1)
        by_load = [self._likeness[positions], *(signal[of_load[positions]] for signal, of_load in self._by_group)]
        return np.hstack([by_facet, np.column_stack(by_load)], dtype=np.float32)

    def weighed(self, term_weights: Floats, load_weights: Floats, stretch: Singles) -> Singles:
        """For every load, its total under the weights, without building the rows."""
        *hauled, dismissed = (
            signal * weights.take(self.offer.facet_of_term)
            for signal, weights in zip(self.by_term, term_weights.T.astype(np.float32), strict=True)
        )
        total = self.offer.summed(np.sum(hauled, axis=0)) * stretch
        if self.profile.dismissed.size:
            total += self.offer.summed(dismissed)
        total += np.asarray(load_weights[0] * self._likeness, dtype=np.float32)
        for (by_group, of_load), weight in zip(self._by_group, load_weights[1:], strict=True):
            total += np.asarray(by_group * weight, dtype=np.float32).take(of_load)
        return total

    def _hold(self, won: Singles, half_life: int) -> Singles:
        """The log of how much more of a term's bookings the carrier has won than of all bookings."""
        profile, booked = self.profile, self.offer.booked[half_life]
        own_total = float(profile.by_time[half_life].sum())
        usual = (own_total + 1) / (max(float(self.offer.market.totals[1 + half_life]), own_total) + 2)
        ratio = (won / usual + HOLD_DOUBT) / (np.maximum(booked, won) + HOLD_DOUBT)
        hold = np.log((ratio + LEAST_HOLD) / (1 + LEAST_HOLD)) * (profile.depth / (profile.depth + HOLD_DOUBT))
        hold[BLANK] = 0
        return np.asarray(hold, dtype=np.float32)

    def _dismissals(self, hauled: Singles) -> Singles:
        """Carriers dismiss most of what they see most, so it is their share beside bookings that counts."""
        profile, offer = self.profile, self.offer
        if not profile.dismissed.size:
            return np.zeros_like(hauled)
        weights = fading(offer.market.until - profile.dismissed_at)[:1]
        [refused] = offer.tally(profile.index.terms[profile.dismissed], weights)
        return np.asarray(-refused / (refused + hauled + 1))

    def _anchors(self, end: str) -> tuple[Singles, Singles]:
        """Where it has most often been lately, and the share of its loads at each."""
        profile, weights = self.profile, self.profile.by_count[-1]
        is_recent = weights > weights.max(initial=0) / 2**8
        rows = profile.rows[is_recent]
        own = stops(getattr(profile.index, end)[rows], getattr(profile.index, f"{end}_point")[rows])
        shares = np.bincount(own.of_load, weights[is_recent], len(own.places)) / (weights.sum() + 1)
        shares = shares * own.points.any(axis=1)
        top = np.argsort(-shares, kind="stable")[:MOST_ANCHORS]
        return own.points[top], shares[top].astype(np.float32)

    def _equipment(self) -> Floats:
        """The wrong equipment counts against a load more than the right one counts for it."""
        terms = self.offer.equipment[0]
        if not self.profile.stated.equipment_names:
            return np.zeros(len(terms))
        return np.asarray(np.where(self.profile.has_equipment(terms), 1.0, -2.0) * (terms != BLANK))

    def _closeness(self, stops: Stops, place: Place, radius: float) -> Floats:
        """1 at the place, a little less at the edge of the radius, and then falling away fast."""
        index = self.profile.index
        if not place.parts:
            return np.zeros(len(stops.places))
        # Off the map, sharing a region is the only sign of being near.
        closeness = 0.4 * index.is_in(stops.places, Place(place.parts[-1:]))
        if np.isfinite(point := index.locate(place)).all():
            radii = places.kilometres(stops.points, point) / radius
            by_distance = np.where(radii <= 1, 1 - radii / 5, 0.6 / np.maximum(radii, 1) ** 2)
            closeness = np.where(stops.points.any(axis=1), by_distance, closeness)
        return np.where(index.is_in(stops.places, place), 1, closeness)


def _share(own: Singles, total: float) -> Singles:
    return np.asarray(np.log1p(own * (SHARE_STEEPNESS / (total + 1))))


def _nearness(stops: Stops, anchors: Singles, shares: Singles) -> Floats:
    """The share of the carrier's loads that were near each stop. One at `NEAR_KM` counts half."""
    squared = (1 - stops.points @ anchors.T) * (2 * (places.EARTH_RADIUS / NEAR_KM) ** 2)
    return np.asarray(np.log1p(SHARE_STEEPNESS * (1 / (1 + squared) @ shares)), dtype=float)
