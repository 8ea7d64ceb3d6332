"""Hard filters, which take loads off a list and never change a match."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Integers
from core.units import HOUR
from recommender.matching import places
from recommender.matching.index import Index
from recommender.matching.model import Scores, whole_percent
from recommender.matching.places import Place
from recommender.matching.terms import BLANK

KM_AN_HOUR = 70


@dataclass(frozen=True)
class Area:
    """A place and whatever lies within it by name, and everything within a radius of it if it is on the map."""

    place: Place
    point: Floats
    radius_km: float

    def holds(self, loads: Index, end: str) -> Flags:
        is_near = places.kilometres(getattr(loads, f"{end}_point"), self.point.astype(np.float32)) <= self.radius_km
        return is_near | loads.is_in(getattr(loads, end), self.place)


@dataclass(frozen=True)
class Filters:
    """A load that states no equipment, weight or pickup is not ruled out by it."""

    equipment: tuple[str, ...] = ()
    most_weight: float = np.inf
    origin: Area | None = None
    destination: Area | None = None
    pickup_from: float = -np.inf
    pickup_until: float = np.inf
    least_match: float = 0

    def passed_by(self, scores: Scores) -> Integers:
        """Positions in the offer, without the loads that the carrier has dismissed."""
        loads = scores.offer.loads
        passes = np.isin(scores.offer.rows, scores.profile.dismissed, invert=True, kind="table") & (
            whole_percent(scores.match) >= self.least_match
        )
        passes &= ~(loads.weight > self.most_weight)
        passes &= ~(loads.pickup_at < self.pickup_from) & ~(loads.pickup_at > self.pickup_until)
        if self.equipment:
            wanted = [loads.vocabulary.term("equipment", name) or BLANK for name in self.equipment]
            passes &= np.isin(loads.facet("equipment"), [BLANK, *wanted])
        for end, area in (("origin", self.origin), ("destination", self.destination)):
            if area:
                passes &= area.holds(loads, end)
        return np.flatnonzero(passes)


def return_loads(scores: Scores, row: int, leaves_at: float) -> tuple[Integers, Integers]:
    """The loads that a truck could take on after one of the index: those that head back, and the others."""
    profile, loads = scores.profile, scores.offer.loads
    index, unit = profile.index, places.KILOMETRES_IN[profile.index.vocabulary.layout.unit]
    start, end = (index.vocabulary.places[numbers[row]] for numbers in (index.origin, index.destination))
    arrives = leaves_at + np.nan_to_num(index.distance[row]) * unit / KM_AN_HOUR * HOUR
    there = Area(end, index.destination_point[row], profile.radius_km)
    onward = Filters(origin=there, pickup_from=float(arrives)).passed_by(scores)
    onward = onward[scores.offer.rows[onward] != row]
    if profile.stated.equipment_names or index.facet("equipment")[row] != BLANK:
        terms, of_load = scores.offer.equipment
        fits = np.isin(terms, [BLANK, index.facet("equipment")[row]]) | profile.has_equipment(terms)
        onward = onward[fits[of_load[onward]]]

    half_way = places.kilometres(index.origin_point[row], index.destination_point[row]) / 2
    back = Area(Place(start.parts[-1:]) if np.isnan(half_way) else start, index.origin_point[row], float(half_way))
    heads_back = back.holds(loads, "destination")[onward]
    return scores.best_first(onward[heads_back]), scores.best_first(onward[~heads_back])
