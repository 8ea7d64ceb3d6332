"""Why a load matches, in words that the carrier can check against its own record."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Floats, Integers
from recommender.matching import places
from recommender.matching.model import MatchScores
from recommender.matching.signals import NEAR_KM, PREFERENCES
from recommender.matching.terms import ATTRIBUTE

MOST_REASONS = 3
MOST_ABOUT_THE_ROUTE = 2
WORTH_SAYING = 0.05
LATEST_STOPS = 200
LOADS_AT_ONCE = 2000
CLOSE = 0.79
"""A stated place's signal at the edge of its radius."""
NOT_FAR = 0.25
"""And half as far again."""
BANDS = {
    "weight": "About as heavy as",
    "distance": "About as far as",
    "rate": "Pays about as much as",
}


@dataclass(frozen=True)
class LoadFit:
    """How one load stands to the carrier's record."""

    position: int
    terms: dict[str, int]
    hauled: dict[str, int]
    """By facet, how many of the carrier's bookings are the same."""
    adds: dict[str, float]
    fits: list[float]
    """The `PREFERENCES`, however much they have faded."""


class Reasons:
    """Speaks to the carrier, or about it to staff. Given `shown_attributes`, it names no others."""

    def __init__(
        self,
        scores: MatchScores,
        *,
        to_staff: bool = False,
        shown_attributes: Collection[str] | None = None,
    ) -> None:
        self._scores = scores
        self._profile = scores.profile
        self._offer = scores.offer
        self._index = scores.profile.index
        self._vocabulary = self._index.vocabulary
        self._you = "They" if to_staff else "You"
        self._your = "their" if to_staff else "your"
        self._attributes = [
            facet for facet in self._vocabulary.facets if facet.startswith(ATTRIBUTE)
        ]
        self._shown = shown_attributes

        booked = len(self._profile.booked)
        [hauled] = self._offer.tally(self._profile.terms[:booked], np.ones((1, booked)))
        self._hauled = hauled.astype(np.int64)
        lanes = self._index.facet("lane")
        self._saved_lanes = {int(lanes[row]): row for row in self._profile.saved.tolist()}
        self._dismissed_lanes = set(lanes[self._profile.dismissed].tolist())
        self._near = cache(self._near_its_stops)

    def of(self, positions: Integers) -> Iterator[list[str]]:
        """For each load: the route, then whatever else adds most, and last what is against it."""
        for start in range(0, len(positions), LOADS_AT_ONCE):
            for load in self._fits(positions[start : start + LOADS_AT_ONCE]):
                yield self._in_words(load)

    def _fits(self, positions: Integers) -> Iterator[LoadFit]:
        facets = self._vocabulary.facets
        signals = self._scores.signals
        terms = self._offer.loads.terms[positions].tolist()
        hauled = self._hauled[self._offer.cells[positions]].tolist()
        adds = self._scores.adds(positions)
        fits = (signals.of(positions)[:, -len(PREFERENCES) :] / signals.fade).tolist()
        for row, position in enumerate(positions.tolist()):
            yield LoadFit(
                position,
                terms=dict(zip(facets, terms[row], strict=True)),
                hauled=dict(zip(facets, hauled[row], strict=True)),
                adds=adds[row],
                fits=fits[row],
            )

    def _in_words(self, load: LoadFit) -> list[str]:
        others = sorted([*self._habits(load), *self._preferences(load)], key=lambda pair: -pair[0])
        in_favour = list(self._route(load))[:MOST_ABOUT_THE_ROUTE]
        in_favour += [words for added, words in others if added > WORTH_SAYING]
        if not in_favour and self._profile.booked.size:
            in_favour = [f"Little in common with {self._your} loads"]
        against = []
        if load.fits[0] < 0 and not load.hauled["equipment"]:
            against.append(f"Needs equipment that {self._you.lower()} have not listed")
        if load.terms["lane"] in self._dismissed_lanes:
            against.append(f"{self._you} dismissed a load on this lane")
        reasons = in_favour[: MOST_REASONS - len(against)] + against
        return reasons or ["No bookings or preferences point to it yet"]

    def _route(self, load: LoadFit) -> Iterator[str]:
        you = self._you
        hauled = load.hauled
        start = self._vocabulary.places[self._offer.loads.origin[load.position]].parts
        end = self._vocabulary.places[self._offer.loads.destination[load.position]].parts
        if hauled["lane"]:
            yield f"{you} hauled {start[0]} to {end[0]} {_times(hauled['lane'])}"
            return
        saved = self._saved_lanes.get(load.terms["lane"])
        if saved == self._offer.rows[load.position]:
            yield f"{you} saved it"
        elif saved is not None:
            yield f"{you} saved a load on this lane"

        if hauled["origin"]:
            yield f"{you} loaded in {start[0]} {_times(hauled['origin'])}"
        elif near := self._near("origin", self._stop_of(load, "origin")):
            yield f"Picks up {near}"
        if hauled["destination"]:
            yield f"{you} delivered to {end[0]} {_times(hauled['destination'])}"
        elif near := self._near("destination", self._stop_of(load, "destination")):
            yield f"Delivers {near}"

        if hauled["lane region"]:
            is_local = start[-1].casefold() == end[-1].casefold()
            way = f"within {end[-1]}" if is_local else f"{start[-1]} to {end[-1]}"
            yield f"{you} hauled {way} {_times(hauled['lane region'])}"

    def _stop_of(self, load: LoadFit, end: str) -> int:
        return int(self._offer.stops[end].of_load[load.position])

    def _near_its_stops(self, end: str, stop: int) -> str:
        """A pickup is best placed by the carrier's past pickups, and a delivery likewise."""
        point = self._offer.loads.points_at(end)[self._offer.stops[end].example[stop]]
        other_end = "destination" if end == "origin" else "origin"
        return self._nearest_stop(point, end) or self._nearest_stop(point, other_end)

    def _nearest_stop(self, point: Floats, end: str) -> str:
        rows = self._profile.booked[-LATEST_STOPS:]
        away = places.kilometres(self._index.points_at(end)[rows], point)
        if not (away <= NEAR_KM).any():
            return ""
        nearest = np.nanargmin(away)
        layout = self._vocabulary.layout
        town = self._vocabulary.places[self._index.places_at(end)[rows[nearest]]].parts[0]
        distance = round(away[nearest] / layout.km_in_a_unit)
        where = f"{distance} {layout.unit} from {town}" if distance else f"in {town}"
        done = "loaded" if end == "origin" else "delivered"
        return f"{where}, where {self._you.lower()} have {done}"

    def _habits(self, load: LoadFit) -> Iterator[tuple[float, str]]:
        unnamed = []
        for facet in ("shipper", "equipment", "mode", *BANDS, *self._attributes):
            count = load.hauled[facet]
            if not count:
                continue
            added = load.adds[facet]
            label = self._vocabulary.labels[load.terms[facet]]
            name = facet.removeprefix(ATTRIBUTE)
            loads = f"{count:,} of {self._your} loads"
            alike = f"like {loads}"
            if facet == "shipper":
                yield added, f"{self._you} hauled for {label} {_times(count)}"
            elif facet in BANDS:
                yield added, f"{BANDS[facet]} {loads}"
            elif facet not in self._attributes:
                yield added, f"{label}, {alike}"
            elif self._shown is None or name in self._shown:
                title = name[:1].upper() + name[1:]
                yield added, f"{title}: {label}, {alike}" if label else f"{title} {alike}"
            else:
                unnamed.append((added, f"Similar in other ways to {loads}"))
        if unnamed:
            yield max(unnamed)

    def _preferences(self, load: LoadFit) -> Iterator[tuple[float, str]]:
        equipment, home, destination = load.fits
        if equipment > 0 and not load.hauled["equipment"]:
            yield load.adds["stated equipment"], f"Fits {self._your} equipment"
        if home > NOT_FAR:
            how = "near" if home >= CLOSE else "not far from"
            town = self._profile.home.parts[0]
            yield load.adds["stated home"], f"Picks up {how} {self._your} home, {town}"
        if destination >= CLOSE:
            yield load.adds["stated destination"], f"Goes where {self._you.lower()} want to go"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
