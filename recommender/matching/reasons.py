"""Why a load matches, in words that the carrier can check against its own record."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Integers
from recommender.matching import places
from recommender.matching.model import Scores
from recommender.matching.signals import NEAR_KM, PREFERENCES
from recommender.matching.terms import ATTRIBUTE, ENDS

MOST_REASONS = 3
WORTH_SAYING = 0.05
LATEST_STOPS = 200
LOADS_AT_ONCE = 2000
CLOSE, NOT_FAR = 0.79, 0.25
"""A stated place's signal at the edge of its radius, and half as far again."""
BANDS = {"weight": "A weight", "distance": "A distance", "rate": "A rate"}


@dataclass(frozen=True)
class Evidence:
    """About one load."""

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
        self, scores: Scores, *, to_staff: bool = False, shown_attributes: Collection[str] | None = None
    ) -> None:
        self._scores, self._profile, self._offer = scores, scores.profile, scores.offer
        self._index, self._vocabulary = scores.profile.index, scores.profile.index.vocabulary
        self._you, self._your = ("They", "their") if to_staff else ("You", "your")
        self._attributes = [facet for facet in self._vocabulary.facets if facet.startswith(ATTRIBUTE)]
        self._shown = shown_attributes
        booked = len(self._profile.booked)
        self._hauled = self._offer.tally(self._profile.terms[:booked], np.ones((1, booked)))[0].astype(np.int64)
        lanes = self._index.facet("lane")
        self._saved_lanes = dict(zip(lanes[self._profile.saved].tolist(), self._profile.saved.tolist(), strict=True))
        self._dismissed_lanes = set(lanes[self._profile.dismissed].tolist())
        self._near = cache(self._nearest_stop)

    def of(self, positions: Integers) -> Iterator[list[str]]:
        """For each load: the route, then whatever else adds the most, and last what counts against it."""
        facets, signals = self._vocabulary.facets, self._scores.signals
        for start in range(0, len(positions), LOADS_AT_ONCE):
            some = positions[start : start + LOADS_AT_ONCE]
            fits = signals.of(some)[:, -len(PREFERENCES) :] / signals.fade
            arrays = some, self._offer.loads.terms[some], self._hauled[self._offer.cells[some]], fits
            for position, terms, hauled, fit, adds in zip(
                *(own.tolist() for own in arrays), self._scores.adds(some), strict=True
            ):
                by_facet = (dict(zip(facets, own, strict=True)) for own in (terms, hauled))
                yield self._in_words(Evidence(position, next(by_facet), next(by_facet), adds, fit))

    def _in_words(self, load: Evidence) -> list[str]:
        others = sorted([*self._habits(load), *self._preferences(load)], key=lambda pair: -pair[0])
        found = [*self._route(load)][:2] + [words for added, words in others if added > WORTH_SAYING]
        if not found and self._profile.booked.size:
            found = [f"Little in common with {self._your} loads"]
        against = []
        if load.fits[0] < 0 and not load.hauled["equipment"]:
            against.append(f"Not {self._your} stated equipment")
        if load.terms["lane"] in self._dismissed_lanes:
            against.append(f"{self._you} dismissed a load on this lane")
        return [*found[: MOST_REASONS - len(against)], *against] or ["No bookings or preferences speak for it yet"]

    def _route(self, load: Evidence) -> Iterator[str]:
        you, hauled, stops = self._you, load.hauled, self._offer.stops
        pickup, delivery = (int(stops[end].of_load[load.position]) for end in ENDS)
        start = self._vocabulary.places[stops["origin"].places[pickup]].parts
        end = self._vocabulary.places[stops["destination"].places[delivery]].parts
        if hauled["lane"]:
            yield f"{you} hauled {start[0]} to {end[0]} {_times(hauled['lane'])}"
            return
        if (saved := self._saved_lanes.get(load.terms["lane"])) is not None:
            yield f"{you} saved {'it' if saved == self._offer.rows[load.position] else 'a load on this lane'}"
        if hauled["origin"]:
            yield f"{you} loaded in {start[0]} {_times(hauled['origin'])}"
        elif near := self._near("origin", pickup, "origin") or self._near("origin", pickup, "destination"):
            yield f"Picks up {near}"
        if hauled["destination"]:
            yield f"{you} delivered to {end[0]} {_times(hauled['destination'])}"
        elif near := self._near("destination", delivery, "destination") or self._near(
            "destination", delivery, "origin"
        ):
            yield f"Delivers {near}"
        if hauled["lane region"]:
            way = f"within {end[-1]}" if start[-1].casefold() == end[-1].casefold() else f"{start[-1]} to {end[-1]}"
            yield f"{you} hauled {way} {_times(hauled['lane region'])}"

    def _nearest_stop(self, end: str, stop: int, own_end: str) -> str:
        rows, load = self._profile.booked[-LATEST_STOPS:], self._offer.stops[end].example[stop]
        points = getattr(self._index, f"{own_end}_point")[rows]
        away = places.kilometres(points, getattr(self._offer.loads, f"{end}_point")[load])
        if not (away <= NEAR_KM).any():
            return ""
        nearest, unit = np.nanargmin(away), self._vocabulary.layout.unit
        town = self._vocabulary.places[getattr(self._index, own_end)[rows[nearest]]].parts[0]
        distance = round(away[nearest] / places.KILOMETRES_IN[unit])
        where = f"{distance} {unit} from {town}" if distance else f"in {town}"
        return f"{where}, where {self._you.lower()} have {'loaded' if own_end == 'origin' else 'delivered'}"

    def _habits(self, load: Evidence) -> Iterator[tuple[float, str]]:
        labels, unnamed = self._vocabulary.labels, []
        for facet in ("shipper", "equipment", "mode", *BANDS, *self._attributes):
            if not (count := load.hauled[facet]):
                continue
            label, name, added = labels[load.terms[facet]], facet.removeprefix(ATTRIBUTE), load.adds[facet]
            alike = f"like {count:,} of {self._your} loads"
            if facet == "shipper":
                yield added, f"{self._you} hauled for {label} {_times(count)}"
            elif facet not in self._attributes:
                yield added, f"{BANDS.get(facet) or label + ','} {alike}"
            elif self._shown is None or name in self._shown:
                yield added, f"{name[:1].upper()}{name[1:]}{f': {label},' if label else ''} {alike}"
            else:
                unnamed.append((added, f"In other details, {alike}"))
        if unnamed:
            yield max(unnamed)

    def _preferences(self, load: Evidence) -> Iterator[tuple[float, str]]:
        equipment, home, destination = load.fits
        if equipment > 0 and not load.hauled["equipment"]:
            yield load.adds["stated equipment"], f"Fits {self._your} equipment"
        if home > NOT_FAR:
            how = "near" if home >= CLOSE else "not far from"
            yield load.adds["stated home"], f"Picks up {how} {self._your} home, {self._profile.home.parts[0]}"
        if destination >= CLOSE:
            yield load.adds["stated destination"], f"Goes where {self._you.lower()} want to go"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
