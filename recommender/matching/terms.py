"""A load as terms: one for each facet, such as its equipment, its lane, or the band of its weight."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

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
LEVELS = ("", " district", " region", " area")
AREA_DEGREES = 1.5
BANDS_PER_DOUBLING = {"weight": 2, "distance": 2, "rate": 4}
ROUTE_FACETS = tuple(f"{what}{level}" for level in LEVELS for what in (*ENDS, "lane"))
OWN_FACETS = (
    *("mode", "equipment", "trailer", "shipper"),
    *ROUTE_FACETS,
    *BANDS_PER_DOUBLING,
)
ATTRIBUTE = "attribute: "


@dataclass(frozen=True)
class Layout:
    """How loads are turned into terms."""

    categories: tuple[str, ...] = ()
    quantities: tuple[str, ...] = ()
    """Attributes that go into bands."""
    unit: str = "mi"
    in_the_us: bool = True

    @property
    def facets(self) -> list[str]:
        return [*OWN_FACETS, *(ATTRIBUTE + name for name in (*self.categories, *self.quantities))]


class Vocabulary:
    """Numbers for terms, places and carriers. It is only ever added to, so older indexes can go on using it."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.facets = layout, layout.facets
        self.labels: list[Any] = [""]
        self.places: list[Place] = []
        self.places_named: dict[str, list[int]] = defaultdict(list)
        self.carriers: dict[str, int] = {}
        self._terms: dict[str, dict[Hashable, int]] = {facet: {} for facet in self.facets}
        self._places: dict[str, int] = {}
        self._place_terms: list[dict[str, list[int]]] = []

    def term(self, facet: str, text: str) -> int | None:
        return self._terms[facet].get(spelling(text))

    def place(self, text: str) -> Place:
        return places.read(text, self.layout.in_the_us)

    def carrier_numbers(self, names: pd.Series) -> Integers:
        """-1 where there is none."""
        codes, distinct = pd.factorize(names)
        return np.array([*(self.carriers.setdefault(name, len(self.carriers)) for name in distinct), -1])[codes]

    def describe(self, loads: pd.DataFrame) -> dict[str, Any]:
        """Each load's terms, and its ends as numbered places and as points."""
        terms = {facet: self._of_text(facet, loads[facet]) for facet in ("mode", "equipment", "shipper")}
        terms["trailer"] = self._of_pairs("trailer", terms["equipment"], _whole(loads["length"].to_numpy(float)))
        described: dict[str, Any] = {}
        for end in ENDS:
            codes, texts = pd.factorize(loads[end].fillna(""))
            numbers = np.array([self._place_number(text) for text in texts], dtype=np.int32)
            found = [self.places[number] for number in numbers]
            named = (
                np.array([self._place_terms[number][end] for number in numbers.tolist()])
                .reshape(len(texts), 3)
                .astype(int)
            )
            terms |= {end + level: own[codes] for level, own in zip(LEVELS, named.T, strict=False)}
            given = loads[[f"{end}_lat", f"{end}_lon"]].to_numpy(float)
            looked_up = np.array([(place.lat, place.lon) for place in found]).reshape(-1, 2)[codes]
            # Systems write 0, 0 for a point that they don't know.
            is_given = np.isfinite(given).all(axis=1) & given.any(axis=1)
            lat, lon = np.where(is_given[:, None], given, looked_up).T
            cells = (_whole((degrees + 360) / AREA_DEGREES) for degrees in (lat, lon))
            terms[f"{end} area"] = self._of_pairs(f"{end} area", *cells)
            described |= {end: numbers[codes], f"{end}_point": places.on_the_globe(lat, lon).astype(np.float32)}
        for level in LEVELS:
            terms[f"lane{level}"] = self._of_pairs(f"lane{level}", *(terms[end + level] for end in ENDS))

        direct = (
            places.kilometres(*(described[f"{end}_point"] for end in ENDS)) / places.KILOMETRES_IN[self.layout.unit]
        )
        stated = loads["distance"].to_numpy(float)
        distance = np.where(stated > 0, stated, np.where(direct >= 1, direct, np.nan))
        amounts = {
            "weight": loads["weight"],
            "distance": distance,
            "rate": loads["rate"] / np.nan_to_num(distance, nan=1),
        }
        for facet, steps in BANDS_PER_DOUBLING.items():
            # Systems write 0 for an amount that they don't know.
            terms[facet] = self._of_bands(facet, np.where(amounts[facet] > 0, amounts[facet], np.nan), steps)
        for name in (*self.layout.categories, *self.layout.quantities):
            facet, cells = ATTRIBUTE + name, pd.Series([own.get(name) for own in loads["attributes"]], dtype=object)
            is_quantity = name in self.layout.quantities
            terms[facet] = self._of_bands(facet, numbers_in(cells), 2) if is_quantity else self._of_text(facet, cells)
        stacked = np.column_stack([terms[facet] for facet in self.facets]).astype(np.int32)
        return described | {"terms": stacked, "distance": distance.astype(np.float32)}

    def _place_number(self, text: str) -> int:
        if text not in self._places:
            self.places.append(place := self.place(text))
            self._places[text] = len(self.places) - 1
            self._place_terms.append({end: self._of_levels(end, place) for end in ENDS})
            for name in place.names:
                self.places_named[name].append(self._places[text])
        return self._places[text]

    def _of_levels(self, end: str, place: Place) -> list[int]:
        named = zip(LEVELS, place.levels, strict=False)
        return [self._number(end + level, spelling(name)) if name else BLANK for level, name in named]

    def _number(self, facet: str, key: Hashable, label: str = "") -> int:
        if (number := self._terms[facet].get(key)) is None:
            self.labels.append(label)
            number = self._terms[facet][key] = len(self.labels) - 1
        return number

    def _of_text(self, facet: str, cells: pd.Series) -> Integers:
        codes, texts = pd.factorize(cells)
        return np.array([*(self._number(facet, spelling(text), text) for text in texts), BLANK])[codes]

    def _of_numbers(self, facet: str, keys: Floats) -> Integers:
        codes, distinct = pd.factorize(keys)
        known = self._terms[facet].get
        return np.array([*(known(key) or self._number(facet, key) for key in distinct.tolist()), BLANK])[codes]

    def _of_pairs(self, facet: str, first: Integers, second: Integers) -> Integers:
        return self._of_numbers(facet, np.where((first != BLANK) & (second != BLANK), first * 2.0**26 + second, np.nan))

    def _of_bands(self, facet: str, amounts: Floats, per_doubling: int) -> Integers:
        """The bands are fixed, so that no load's terms depend on any other load."""
        bands = np.floor(per_doubling * np.log2(np.maximum(np.abs(amounts), 2**-20)))
        return self._of_numbers(facet, bands + 0.5 * (amounts < 0))


def spelling(text: str) -> str:
    return canonical(" ".join(text.split()))


def _whole(numbers: Floats) -> Integers:
    return np.clip(np.nan_to_num(numbers, nan=BLANK), 0, 2**20).astype(np.int64)
