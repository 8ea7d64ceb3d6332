"""The evidence that a carrier wants each load on offer. A signal is zero where nothing is known."""

import numpy as np

from core.arrays import Floats, Integers
from recommender.matching import places
from recommender.matching.index import fading
from recommender.matching.offer import Offer, Singles, Stops, stops_at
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
IN_THE_SAME_REGION = 0.4


class Signals:
    """Worked out once for each distinct term or stop, and spread over loads only when asked for."""

    def __init__(self, profile: Profile, offer: Offer) -> None:
        self.profile = profile
        self.offer = offer
        squared_lengths = offer.market.squared_rarity(profile.terms).sum(axis=1)
        lengths = np.sqrt(np.maximum(squared_lengths, 1e-12))
        weights = np.vstack([profile.by_count, profile.by_time, profile.worth / lengths])
        latest, usual, recent, lasting, unit_vectors = offer.tally(profile.terms, weights)
        self.by_term = [
            _share(latest, float(profile.by_count[0].sum())),
            _share(usual, float(profile.by_count[1].sum())),
            self._hold(recent, half_life=0),
            self._hold(lasting, half_life=1),
            self._dismissals(lasting),
        ]
        """For each of `TERM_SIGNALS`, over the offer's terms."""

        mean_vector = unit_vectors * offer.squared_rarity / max(profile.depth, 1)
        self.cosine = offer.summed(mean_vector) / offer.lengths
        """Each load's mean TF-IDF cosine with the carrier's loads."""
        # A cosine is already divided by the root of how much the load says.
        self._likeness = self.cosine * np.sqrt(offer.stretch(np.ones(offer.cells.shape[1])))

        origins = offer.stops["origin"]
        destinations = offer.stops["destination"]
        pickups = self._anchors("origin")
        deliveries = self._anchors("destination")
        self.fade = 1 / (1 + len(profile.booked) / LOADS_TO_HALVE_PREFERENCES)
        """Preferences count in full for a new carrier, and less with each load that it books."""
        near_home = self._closeness(origins, profile.home, profile.radius_km)
        is_wanted = np.zeros(len(destinations.places))
        for place in profile.destinations:
            is_wanted = np.maximum(is_wanted, self._closeness(destinations, place, NEAR_KM))
        self._by_group = [
            (_nearness(origins, *pickups), origins.of_load),
            (_nearness(destinations, *deliveries), destinations.of_load),
            (_nearness(origins, *deliveries), origins.of_load),
            (_nearness(destinations, *pickups), destinations.of_load),
            (self.fade * self._equipment(), offer.equipment[1]),
            (self.fade * near_home, origins.of_load),
            (self.fade * is_wanted, destinations.of_load),
        ]
        """For `NEARNESS` and `PREFERENCES`: the signal of each group, and each load's group."""

    def of(self, positions: Integers) -> Singles:
        """A row for each of some loads: every signal of each facet, and then the `LOAD_SIGNALS`."""
        cells = self.offer.cells[positions]
        by_facet = np.stack([signal[cells] for signal in self.by_term], axis=-1)
        by_load = [self._likeness[positions]]
        by_load += [signal[of_load[positions]] for signal, of_load in self._by_group]
        by_facet = by_facet.reshape(len(positions), -1)
        return np.hstack([by_facet, np.column_stack(by_load)], dtype=np.float32)

    def weighed(self, term_weights: Floats, load_weights: Floats, stretch: Singles) -> Singles:
        """For every load, its total under the weights, without building the rows."""
        weighed = []
        for signal, by_facet in zip(self.by_term, term_weights.T.astype(np.float32), strict=True):
            weighed.append(signal * by_facet.take(self.offer.facet_of_term))
        *hauled, dismissed = weighed
        total = self.offer.summed(np.sum(hauled, axis=0)) * stretch
        if self.profile.dismissed.size:
            total += self.offer.summed(dismissed)
        total += np.asarray(load_weights[0] * self._likeness, dtype=np.float32)
        for (by_group, of_load), weight in zip(self._by_group, load_weights[1:], strict=True):
            total += np.asarray(by_group * weight, dtype=np.float32).take(of_load)
        return total

    def _hold(self, won: Singles, half_life: int) -> Singles:
        """The log of the carrier's share of a term's bookings over its share of all."""
        won_in_all = float(self.profile.by_time[half_life].sum())
        booked_in_all = max(float(self.offer.market.totals[1 + half_life]), won_in_all)
        usual_share = (won_in_all + 1) / (booked_in_all + 2)
        booked = np.maximum(self.offer.booked[half_life], won)
        ratio = (won / usual_share + HOLD_DOUBT) / (booked + HOLD_DOUBT)
        confidence = self.profile.depth / (self.profile.depth + HOLD_DOUBT)
        hold = np.log((ratio + LEAST_HOLD) / (1 + LEAST_HOLD)) * confidence
        hold[BLANK] = 0
        return np.asarray(hold, dtype=np.float32)

    def _dismissals(self, hauled: Singles) -> Singles:
        """Carriers dismiss most of what they see most, so their share beside bookings counts."""
        profile = self.profile
        if not profile.dismissed.size:
            return np.zeros_like(hauled)
        weights = fading(self.offer.market.until - profile.dismissed_at)[:1]
        [refused] = self.offer.tally(profile.index.terms[profile.dismissed], weights)
        return np.asarray(-refused / (refused + hauled + 1))

    def _anchors(self, end: str) -> tuple[Singles, Singles]:
        """Where it has most often been lately, and the share of its loads at each."""
        weights = self.profile.by_count[-1]
        is_recent = weights > weights.max(initial=0) / 2**8
        visited = stops_at(end, self.profile.index, self.profile.rows[is_recent])
        visits = np.bincount(visited.of_load, weights[is_recent], len(visited.places))
        is_on_the_map = visited.points.any(axis=1)
        shares = np.where(is_on_the_map, visits / (weights.sum() + 1), 0)
        top = np.argsort(-shares, kind="stable")[:MOST_ANCHORS]
        return visited.points[top], shares[top].astype(np.float32)

    def _equipment(self) -> Floats:
        """The wrong equipment counts against a load more than the right one counts for it."""
        terms = self.offer.equipment[0]
        if not self.profile.stated.equipment_names:
            return np.zeros(len(terms))
        fit = np.where(self.profile.has_equipment(terms), 1.0, -2.0)
        return np.where(terms == BLANK, 0.0, fit)

    def _closeness(self, stops: Stops, place: Place, radius: float) -> Floats:
        """1 at the place, a little less at the edge of the radius, and then falling away fast."""
        index = self.profile.index
        if not place.parts:
            return np.zeros(len(stops.places))
        # Off the map, sharing a region is the only sign of being near.
        closeness = IN_THE_SAME_REGION * index.is_in(stops.places, place.region)
        point = index.locate(place)
        if np.isfinite(point).all():
            radii = places.kilometres(stops.points, point) / radius
            by_distance = np.where(radii <= 1, 1 - radii / 5, 0.6 / np.maximum(radii, 1) ** 2)
            closeness = np.where(stops.points.any(axis=1), by_distance, closeness)
        return np.where(index.is_in(stops.places, place), 1, closeness)


def _share(hauled: Singles, total: float) -> Singles:
    return np.asarray(np.log1p(hauled * (SHARE_STEEPNESS / (total + 1))))


def _nearness(stops: Stops, anchors: Singles, shares: Singles) -> Floats:
    """The share of the carrier's loads that were near each stop. One at `NEAR_KM` counts half."""
    squared = (1 - stops.points @ anchors.T) * (2 * (places.EARTH_RADIUS / NEAR_KM) ** 2)
    return np.asarray(np.log1p(SHARE_STEEPNESS * (1 / (1 + squared) @ shares)), dtype=float)
