"""Why a load matches, in words that the carrier can check against its own record."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from recommender.matching import places
from recommender.matching.model import ONE_IN, Model, Scores, whole_percent
from recommender.matching.profiles import LOAD_SIGNALS, NEAR_KM, Tally
from recommender.matching.terms import ATTRIBUTE, BLANK, OWN_FACETS
from scoring.ml.arrays import Floats

MOST_REASONS = 3
WORTH_SAYING = 0.05
LATEST_STOPS = 200
CLOSE = 0.8
"""A stated place's signal is at least this inside its radius."""

TOPICS = {
    "Route": (
        *(facet for facet in OWN_FACETS if facet.startswith(("origin", "destination", "lane"))),
        *LOAD_SIGNALS[1:4],
    ),
    "Equipment and mode": ("equipment", "trailer", "mode"),
    "Shipper": ("shipper",),
    "Weight, distance and rate": ("weight", "distance", "rate"),
    "Likeness to past loads as a whole": ("cosine",),
    "Stated preferences": LOAD_SIGNALS[4:],
}
BANDS = {"weight": "A weight", "distance": "A distance", "rate": "A rate"}


class Reasons:
    """Speaks to the carrier, or about it to staff. Given `shown_attributes`, it names no others."""

    def __init__(
        self, scores: Scores, *, to_staff: bool = False, shown_attributes: Collection[str] | None = None
    ) -> None:
        self._scores, self._profile, self._loads = scores, scores.profile, scores.offer.loads
        self._vocabulary = self._loads.vocabulary
        self._shown_attributes = shown_attributes
        self._you, self._your = ("They", "their") if to_staff else ("You", "your")
        self._names = [*self._vocabulary.facets, *LOAD_SIGNALS]

    def of(self, position: int) -> list[str]:
        """The route comes first, and then whatever else adds the most. Anything that counts against it comes last."""
        cells, adds = self._scores.offer.cells[position], self._adds(position)
        hauled = dict(zip(self._vocabulary.facets, self._hauled[cells].tolist(), strict=True))
        others = [*self._habits(position, adds, hauled), *self._preferences(position, adds)]
        found = [*self._route(position, hauled)][:2]
        found += [words for added, words in sorted(others, key=lambda pair: -pair[0]) if added > WORTH_SAYING]
        if not found and self._profile.booked.size:
            found = [f"Little in common with {self._your} loads"]
        against = [f"Not {self._your} stated equipment"] * (adds["stated equipment"] < 0 and not hauled["equipment"])
        if self._scores.by_term[1, cells[self._names.index("lane")]] < 0:
            against.append(f"{self._you} dismissed a load on this lane")
        return [*found[: MOST_REASONS - len(against)], *against] or ["No bookings or preferences speak for it yet"]

    def points(self, position: int, model: Model) -> list[tuple[str, int]]:
        """Percentage points by topic, which add up to the match. Each gets its share of the change in log odds."""
        adds, (slope, offset) = self._adds(position), model.scale_at(self._profile.depth)
        parts = {topic: sum(map(adds.pop, names)) for topic, names in TOPICS.items()}
        parts["Other details"] = sum(adds.values())
        parts["Dismissed loads"] = self._scores.by_term[1, self._scores.offer.cells[position]].sum()
        parts = {topic: slope * part for topic, part in parts.items()}
        parts["Allowance for likeness by chance"] = offset
        start, match, total = 100 // ONE_IN, int(whole_percent(self._scores.match[position])), sum(parts.values())
        steps = np.rint(np.cumsum([0, *parts.values()]) * ((match - start) / total if total else 0))
        listed = zip(parts, np.diff(steps).astype(int).tolist(), strict=True)
        return [("A load that nothing is known of", start), *((topic, step) for topic, step in listed if step)]

    def _adds(self, position: int) -> dict[str, float]:
        by_facet = self._scores.by_term[0, self._scores.offer.cells[position]]
        return dict(zip(self._names, [*by_facet.tolist(), *self._scores.by_load[:, position].tolist()], strict=True))

    @cached_property
    def _hauled(self) -> Floats:
        offer, booked = self._scores.offer, self._profile.booked
        tally, counts = Tally(offer, self._profile.index.terms[booked]), np.zeros(len(offer.terms), dtype=int)
        counts[tally.met] = tally.of(np.ones(len(booked)))
        return counts * (offer.terms != BLANK)

    def _route(self, position: int, hauled: dict[str, int]) -> Iterator[str]:
        you, loads = self._you, self._loads
        start, end = (
            self._vocabulary.places[numbers[position]].parts or ("",) for numbers in (loads.origin, loads.destination)
        )
        if hauled["lane"]:
            yield f"{you} hauled {start[0]} to {end[0]} {_times(hauled['lane'])}"
            return
        lane, index = loads.facet("lane")[position], self._profile.index
        if lane in index.facet("lane")[self._profile.saved[self._profile.saved != self._scores.offer.rows[position]]]:
            yield f"{you} saved a load on this lane"
        said = [
            f"{you} loaded in {start[0]} {_times(hauled['origin'])}"
            if hauled["origin"]
            else self._near(position, "origin", "origin", "Picks up {}, where {} have loaded")
            or self._near(position, "origin", "destination", "Picks up {}, where {} have delivered"),
            f"{you} delivered to {end[0]} {_times(hauled['destination'])}"
            if hauled["destination"]
            else self._near(position, "destination", "destination", "Delivers {}, where {} have delivered"),
        ]
        yield from filter(None, said)
        if hauled["lane region"]:
            way = f"within {end[-1]}" if start[-1].casefold() == end[-1].casefold() else f"{start[-1]} to {end[-1]}"
            yield f"{you} hauled {way} {_times(hauled['lane region'])}"

    def _near(self, position: int, end: str, own_end: str, sentence: str) -> str:
        index, rows = self._profile.index, self._profile.booked[-LATEST_STOPS:]
        away = places.kilometres(
            getattr(index, f"{own_end}_point")[rows], getattr(self._loads, f"{end}_point")[position]
        )
        if not (away <= NEAR_KM).any():
            return ""
        nearest, unit = np.nanargmin(away), self._vocabulary.layout.unit
        town = "".join(self._vocabulary.places[getattr(index, own_end)[rows[nearest]]].parts[:1])
        distance = round(away[nearest] / places.KILOMETRES_IN[unit])
        return sentence.format(f"{distance} {unit} from {town}" if distance else f"in {town}", self._you.lower())

    def _habits(self, position: int, adds: dict[str, float], hauled: dict[str, int]) -> Iterator[tuple[float, str]]:
        you, your = self._you, self._your
        for facet, term in zip(self._vocabulary.facets, self._loads.terms[position].tolist(), strict=True):
            if not (count := hauled[facet]):
                continue
            label, name = self._vocabulary.labels[term], facet.removeprefix(ATTRIBUTE)
            if facet == "shipper":
                yield adds[facet], f"{you} hauled for {label} {_times(count)}"
            elif facet in ("equipment", "mode"):
                yield adds[facet], f"{label}, like {count:,} of {your} loads"
            elif facet in BANDS:
                yield adds[facet], f"{BANDS[facet]} like {count:,} of {your} loads"
            elif name != facet and (self._shown_attributes is None or name in self._shown_attributes):
                yield adds[facet], f"{name.capitalize()}{f': {label},' if label else ''} like {count:,} of {your} loads"
            elif name != facet and facet == max(
                self._names[len(OWN_FACETS) : -len(LOAD_SIGNALS)], key=adds.__getitem__
            ):
                yield adds[facet], f"In other details, like {count:,} of {your} loads"

    def _preferences(self, position: int, adds: dict[str, float]) -> Iterator[tuple[float, str]]:
        equipment, home, destination = self._fits[:, position]
        if equipment > 0 and not self._hauled[self._scores.offer.cells[position, self._names.index("equipment")]]:
            yield adds["stated equipment"], f"Fits {self._your} equipment"
        if home > 0 and adds["stated home"] > 2 * WORTH_SAYING:
            how = "near" if home >= CLOSE else "within reach of"
            yield (
                adds["stated home"] * (home > 1 / 4),
                f"Picks up {how} {self._your} home, {self._profile.home.parts[0]}",
            )
        if destination >= CLOSE:
            yield adds["stated destination"], f"Goes where {self._you.lower()} want to go"

    @cached_property
    def _fits(self) -> Floats:
        return self._profile.fits(self._scores.offer)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
