"""What moved an order's risk at placement, as facts that a person could check."""

from collections.abc import Mapping
from math import exp, isnan

import numpy as np

from core.arrays import Floats, Integers
from core.columns import Columns
from core.odds import expit
from core.units import HOUR
from core.words import percentage
from queueing.engine import wording
from queueing.engine.ranking.factors import BACKGROUND, FACT, Described, Factors, strongest_factors
from queueing.engine.wording import MONTHS, PARTS_OF_THE_DAY, WEEKDAYS
from queueing.orders.ml.features import Inputs, Tally, TrackRecord

LEAST_ORDERS = 10
"""Fewer say too little to be quoted."""


class Explanation:
    """Of some orders, from what they were scored on."""

    def __init__(
        self,
        inputs: Inputs,
        usual: Mapping[str, float],
        table: Columns,
        attributes: Columns,
        record: TrackRecord,
        rows: Integers,
    ) -> None:
        self._inputs = inputs
        self._usual = usual
        self._values = attributes.take(rows).filled()
        self._features = {name: table[name][rows].tolist() for name in _quoted(table)}
        self._late = _means(record.lateness, rows).tolist()
        self._hours = np.exp(_means(record.log_hours, rows)).tolist()
        self._group_of = {tuple(names): group for group, names in enumerate(inputs.alike, 1)}

    def factors(self, row: int, topics: list[str], log_odds: list[float]) -> Factors:
        said: set[str] = set()

        def describe(place: int) -> Described:
            """It is called for the strongest first, so one attribute gives one reason."""
            topic, _, detail = topics[place].partition("/")
            if topic == "attribute":
                names = [detail]
            elif topic == "pair":
                names = self._inputs.alike[int(detail)]
            else:
                return self._circumstance(row, topic)
            words, kind = self._attributes(row, names, raises=log_odds[place] > 0)
            if not said.isdisjoint(names):
                kind = BACKGROUND
            if kind == FACT:
                said.update(names)
            return wording.capitalised(words), kind

        return strongest_factors(log_odds, describe)

    def _attributes(self, row: int, names: list[str], *, raises: bool) -> Described:
        values = self._values[row]
        words = " with ".join([wording.named(name, values.get(name)) for name in names])
        if names[0] in self._inputs.numbers:
            return self._number(row, names[0], words)
        group = self._group_of.get(tuple(names))
        record = self._record(row, group, raises=raises) if group else ""
        return (f"{words}: {record}", FACT) if record else (words, BACKGROUND)

    def _number(self, row: int, name: str, as_written: str) -> Described:
        value = self._features[f"attribute/{name}"][row]
        if isnan(value):
            return as_written, BACKGROUND
        usual = self._usual[f"attribute/{name}"]
        words = wording.named(name, wording.number(value))
        words = wording.beside_usual(words, wording.roughly(usual))
        return words, FACT if wording.is_unusual(value, usual) else BACKGROUND

    def _record(self, row: int, group: int, *, raises: bool) -> str:
        """The first figure that bears the model out. The latest weeks come first."""
        for late in self._late[row]:
            if _bears_out(late[group], late[0], raises=raises):
                theirs = percentage(late[group])
                usual = percentage(late[0])
                if theirs != usual:
                    return wording.beside_usual(f"{theirs} late", usual)
        for hours in self._hours[row]:
            if _bears_out(hours[group], hours[0], raises=raises):
                theirs = self._length(hours[group])
                usual = self._length(hours[0])
                if theirs != usual:
                    return wording.beside_usual(f"done in {theirs}", usual)
        return ""

    def _circumstance(self, row: int, topic: str) -> Described:
        def feature(name: str) -> float:
            return float(self._features[f"{topic}/{name}"][row])

        match topic:
            case "lead time":
                hours = exp(feature("log hours"))
                usual = exp(self._usual["lead time/log hours"])
                words = f"Lead time {self._length(hours)}"
                words = wording.beside_usual(words, self._length(usual))
                return words, FACT if wording.is_unusual(hours, usual) else BACKGROUND
            case "holiday" if feature("just before"):
                return "Due just after a holiday", FACT
            case "holiday":
                words = "No holiday before its deadline"
            case "placed":
                weekday = WEEKDAYS[int(feature("weekday"))]
                words = f"Placed on a {weekday}, {PARTS_OF_THE_DAY[int(feature('time of day'))]}"
            case "due":
                words = f"Due at that hour on a {WEEKDAYS[int(feature('weekday'))]}"
            case "month":
                words = f"Placed in {MONTHS[int(feature('placed'))]}"
            case "backlog":
                words = f"{exp(feature('days of arrivals')):.1f} days of work were waiting"
            case "surge":
                words = f"That week's demand was {exp(feature('7 days')):.0%} of the usual"
            case _:
                words = f"{percentage(expit(feature('late rate')))} were late in the month before"
        return words, BACKGROUND

    def _length(self, hours: float) -> str:
        if self._inputs.in_working_time:
            return wording.working_hours(hours * HOUR)
        return wording.duration(hours * HOUR)


def _quoted(table: Columns) -> list[str]:
    return [name for name in table if not name.startswith("similar ")]


def _means(tally: Tally, rows: Integers) -> Floats:
    """By order, window and group."""
    counts = tally.counts[..., rows]
    means = tally.sums[..., rows] / np.where(counts >= LEAST_ORDERS, counts, np.nan)
    return np.moveaxis(means, -1, 0)


def _bears_out(theirs: float, usual: float, *, raises: bool) -> bool:
    if raises:
        return wording.is_clearly_more(theirs, usual)
    return wording.is_clearly_more(usual, theirs)
