"""A load as terms: one for each facet, such as its equipment, its lane, or its band of weight."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from core.arrays import Floats, Integers
from core.spelling import canonical
from recommender.matching import places
from recommender.matching.places import Place
from scoring.ml.attributes.values import numbers_in

BLANK = 0
"""The term of a facet that a load says nothing about."""

ENDS = ("origin", "destination")
NAMED_LEVELS = ("", " district", " region")
LEVELS = (*NAMED_LEVELS, " area")
AREA_DEGREES = 1.5
BANDS_PER_DOUBLING = {"weight": 2, "distance": 2, "rate": 4}
ROUTE_FACETS = tuple(what + level for level, what in product(LEVELS, (*ENDS, "lane")))
BUILT_IN_FACETS = ("mode", "equipment", "trailer", "shipper", *ROUTE_FACETS, *BANDS_PER_DOUBLING)
ATTRIBUTE = "attribute: "


@dataclass(frozen=True)
class FacetLayout:
    """How loads are turned into terms."""

    categories: tuple[str, ...] = ()
    quantities: tuple[str, ...] = ()
    """Attributes that go into bands."""
    unit: str = "mi"
    in_the_us: bool = True

    @property
    def facets(self) -> list[str]:
        attributes = [ATTRIBUTE + name for name in (*self.categories, *self.quantities)]
        return [*BUILT_IN_FACETS, *attributes]

    @property
    def km_in_a_unit(self) -> float:
        return places.KILOMETRES_IN[self.unit]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        categories = tuple(stored["categories"])
        quantities = tuple(stored["quantities"])
        return cls(categories, quantities, stored["unit"], stored["in_the_us"])


class TermVocabulary:
    """Numbers for terms, places and carriers.

    It only grows, so older indexes can go on using it.
    """

    def __init__(self, layout: FacetLayout) -> None:
        self.layout = layout
        self.facets = layout.facets
        self.labels: list[str] = [""]
        self.places: list[Place] = []
        self.carriers: dict[str, int] = {}
        self._terms: dict[str, dict[Hashable, int]] = {facet: {} for facet in self.facets}
        self._places: dict[str, int] = {}
        self.places_named: dict[str, list[int]] = defaultdict(list)
        self._place_terms: list[dict[str, list[int]]] = []

    def term(self, facet: str, text: str) -> int | None:
        return self._terms[facet].get(spelling(text))

    def place(self, text: str) -> Place:
        return places.read(text, self.layout.in_the_us)

    def places_within(self, place: Place) -> list[int]:
        """By name, itself included. It is a copy, because another thread may be adding to it."""
        return list(self.places_named.get(place.key, []))

    def carrier_numbers(self, names: pd.Series) -> Integers:
        """-1 where there is none."""
        codes, distinct = pd.factorize(names)
        numbers = [self.carriers.setdefault(name, len(self.carriers)) for name in distinct]
        return np.array([*numbers, -1])[codes]

    def describe(self, loads: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each load's terms and distance, and its ends as numbered places and as points."""
        terms = {}
        for facet in ("mode", "equipment", "shipper"):
            terms[facet] = self._of_text(facet, loads[facet])
        length = _whole(loads["length"].to_numpy(float))
        terms["trailer"] = self._of_pairs("trailer", terms["equipment"], length)

        described: dict[str, np.ndarray] = {}
        for end in ENDS:
            described[end], described[f"{end}_point"], of_end = self._describe_end(end, loads)
            terms |= of_end
        for level in LEVELS:
            lane = f"lane{level}"
            terms[lane] = self._of_pairs(
                lane,
                terms[f"origin{level}"],
                terms[f"destination{level}"],
            )

        kilometres = places.kilometres(described["origin_point"], described["destination_point"])
        distance = _distance(loads, kilometres / self.layout.km_in_a_unit)
        terms |= self._of_amounts(loads, distance)
        terms |= self._of_attributes(loads["attributes"])
        described["terms"] = np.column_stack([terms[facet] for facet in self.facets]).astype(
            np.int32,
        )
        described["distance"] = distance.astype(np.float32)
        return described

    def _describe_end(
        self,
        end: str,
        loads: pd.DataFrame,
    ) -> tuple[np.ndarray, np.ndarray, dict[str, Integers]]:
        """Each load's numbered place, its point, and its terms at every level."""
        codes, texts = pd.factorize(loads[end].fillna(""))
        numbers = [self._place_number(text) for text in texts]
        terms = {}
        for position, level in enumerate(NAMED_LEVELS):
            by_place = [self._place_terms[number][end][position] for number in numbers]
            terms[end + level] = np.array(by_place, dtype=np.int64)[codes]

        found = [self.places[number] for number in numbers]
        looked_up = np.array([(place.lat, place.lon) for place in found]).reshape(-1, 2)[codes]
        given = loads[[f"{end}_lat", f"{end}_lon"]].to_numpy(float)
        # Systems write 0, 0 for a point that they don't know.
        is_given = np.isfinite(given).all(axis=1) & given.any(axis=1)
        lat, lon = np.where(is_given[:, None], given, looked_up).T
        terms[f"{end} area"] = self._of_pairs(f"{end} area", _grid_line(lat), _grid_line(lon))
        points = places.on_the_globe(lat, lon).astype(np.float32)
        return np.array(numbers, dtype=np.int32)[codes], points, terms

    def _of_amounts(self, loads: pd.DataFrame, distance: Floats) -> dict[str, Integers]:
        amounts = {
            "weight": loads["weight"],
            "distance": distance,
            "rate": loads["rate"] / np.nan_to_num(distance, nan=1),
        }
        terms = {}
        for facet, amount in amounts.items():
            # Systems write 0 for an amount that they don't know.
            known = np.where(amount > 0, amount, np.nan)
            terms[facet] = self._of_bands(facet, known, BANDS_PER_DOUBLING[facet])
        return terms

    def _of_attributes(self, attributes: pd.Series) -> dict[str, Integers]:
        terms = {}
        for name in (*self.layout.categories, *self.layout.quantities):
            facet = ATTRIBUTE + name
            cells = pd.Series([of_load.get(name) for of_load in attributes], dtype=object)
            if name in self.layout.quantities:
                terms[facet] = self._of_bands(facet, numbers_in(cells), per_doubling=2)
            else:
                terms[facet] = self._of_text(facet, cells)
        return terms

    def _place_number(self, text: str) -> int:
        if text not in self._places:
            place = self.place(text)
            number = len(self.places)
            self.places.append(place)
            self._places[text] = number
            self._place_terms.append({end: self._of_levels(end, place) for end in ENDS})
            for name in place.names:
                self.places_named[name].append(number)
        return self._places[text]

    def _of_levels(self, end: str, place: Place) -> list[int]:
        named = zip(NAMED_LEVELS, place.levels, strict=True)
        return [
            self._number(end + level, spelling(name)) if name else BLANK for level, name in named
        ]

    def _number(self, facet: str, key: Hashable, label: str = "") -> int:
        terms = self._terms[facet]
        if key not in terms:
            self.labels.append(label)
            terms[key] = len(self.labels) - 1
        return terms[key]

    def _of_text(self, facet: str, cells: pd.Series) -> Integers:
        codes, texts = pd.factorize(cells)
        terms = [self._number(facet, spelling(text), text) for text in texts]
        return np.array([*terms, BLANK])[codes]

    def _of_numbers(self, facet: str, keys: Floats) -> Integers:
        codes, distinct = pd.factorize(keys)
        known = self._terms[facet]
        terms = [known.get(key) or self._number(facet, key) for key in distinct.tolist()]
        return np.array([*terms, BLANK])[codes]

    def _of_pairs(self, facet: str, first: Integers, second: Integers) -> Integers:
        has_both = (first != BLANK) & (second != BLANK)
        return self._of_numbers(facet, np.where(has_both, first * 2.0**26 + second, np.nan))

    def _of_bands(self, facet: str, amounts: Floats, per_doubling: int) -> Integers:
        """The bands are fixed, so that no load's terms depend on any other load."""
        bands = np.floor(per_doubling * np.log2(np.maximum(np.abs(amounts), 2**-20)))
        return self._of_numbers(facet, np.where(amounts < 0, bands + 0.5, bands))


def _distance(loads: pd.DataFrame, direct: Floats) -> Floats:
    """As stated, or else as the crow flies."""
    stated = loads["distance"].to_numpy(float)
    estimated = np.where(direct >= 1, direct, np.nan)
    return np.where(stated > 0, stated, estimated)


def _grid_line(degrees: Floats) -> Integers:
    return _whole((degrees + 360) / AREA_DEGREES)


def spelling(text: str) -> str:
    return canonical(" ".join(text.split()))


def _whole(numbers: Floats) -> Integers:
    return np.clip(np.nan_to_num(numbers, nan=BLANK), 0, 2**20).astype(np.int64)
