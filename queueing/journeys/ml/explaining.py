"""A model's features, as facts about one item that a person could check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from math import expm1, isnan, sinh

from core.units import DAY, HOUR
from core.words import counted, percentage
from queueing.engine import wording
from queueing.engine.ranking.factors import BACKGROUND, FACT, Described
from queueing.journeys.ml.model import JourneyModel, Value

SILENCE = "silence"
"""A kind of factor whose words age by the minute, so a row says it afresh."""
MANY_MORE = 1.5
DIRECTIONS = {0: "has not moved", 1: "has gone up", -1: "has gone down"}


@dataclass(frozen=True)
class Explanation:
    model: JourneyModel
    outcome: str
    spelt: Mapping[str, str]
    """Values as people write them, by the one spelling that the model knows."""
    count_words: Callable[[str, int], str]
    """Says one of a job's own features."""

    def describe(self, feature: str, value: Value, last_day: int) -> Described:
        """`last_day` is for a kind of event, in days since 1970."""
        topic, _, name = feature.partition("/")
        if topic == "opened":
            return _arrival(name, int(value or 0)), BACKGROUND
        if topic == "last event" and value is None:
            return "Nothing has happened yet", BACKGROUND
        if isinstance(value, str) or value is None:
            return self._category(feature, name, value)
        if isnan(value):
            return wording.capitalised(wording.named(name, None)), BACKGROUND
        if topic == "attribute":
            return self._number(feature, name, value)
        if topic in ("age", "silence", "time", "direction"):
            return self._time_or_direction(topic, _title(name), value)
        return self._count(feature, round(expm1(value)), last_day)

    def _category(self, feature: str, name: str, value: str | None) -> Described:
        written = value and self.spelt.get(value, value)
        words = f"Last event “{written}”"
        if name:
            words = wording.capitalised(wording.named(name, written))
        record = self.model.record
        if record is None:
            return words, FACT if value else BACKGROUND
        rate = record.by_value.get(feature, {}).get(value or "")
        if rate is None:
            return words, BACKGROUND
        words = f"{words}: {percentage(rate)} {self.outcome}"
        kind = FACT if wording.is_clearly_more(rate, record.usual) else BACKGROUND
        return wording.beside_usual(words, percentage(record.usual)), kind

    def _number(self, feature: str, name: str, value: float) -> Described:
        usual = self.model.encoder.usual_values[feature]
        words = wording.capitalised(wording.named(name, wording.number(value)))
        kind = FACT if wording.is_unusual(value, usual) else BACKGROUND
        return wording.beside_usual(words, wording.roughly(usual)), kind

    def _time_or_direction(self, topic: str, title: str, value: float) -> Described:
        if topic == "direction":
            # Whether "up" is worse depends on how a business numbers its levels.
            return f"{title} {DIRECTIONS[int(value)]}", BACKGROUND
        if topic == "time":
            distance = wording.duration(abs(sinh(value)) * HOUR)
            return f"{title}: {distance} {'ahead' if value > 0 else 'ago'}", BACKGROUND
        length = wording.duration(expm1(value) * HOUR)
        if self.model.inputs.in_working_time:
            length = wording.working_hours(expm1(value) * HOUR)
        if topic == "age":
            return f"Open for {length}", BACKGROUND
        return f"Last update {length} ago", SILENCE

    def _count(self, feature: str, count: int, last_day: int) -> Described:
        topic, _, name = feature.partition("/")
        usual = round(expm1(self.model.encoder.usual_values[feature]))
        stands_out = count >= MANY_MORE * usual if count else usual > 0
        kind = FACT if stands_out else BACKGROUND
        if topic == "event":
            return _events(self.spelt.get(name, name), count, last_day), kind
        if topic == "changes":
            return _changes(name, count), kind
        words = updates(count, name) if topic == "updates" else self.count_words(feature, count)
        if usual and stands_out:
            return wording.beside_usual(words, str(usual)), kind
        return words, kind


def updates(count: int, when: str = "so far") -> str:
    return f"{how_many(count, 'update').capitalize()} {when}"


def how_many(count: int, noun: str) -> str:
    """Such as "no calls" or "2 calls"."""
    return counted(count, noun) if count else f"no {noun}s"


def _events(kind: str, count: int, last_day: int) -> str:
    if not count:
        return f"No “{kind}” yet"
    day = datetime.fromtimestamp(last_day * DAY, UTC)
    if count == 1:
        return f"“{kind}” on {day.day} {day:%b}"
    return f"“{kind}” {wording.how_often(count)}, last on {day.day} {day:%b}"


def _changes(name: str, count: int) -> str:
    title = _title(name)
    if title.casefold().endswith((" to", " by")):
        title = f"“{title}”"
    return f"{title} changed {wording.how_often(count)}" if count else f"{title} unchanged"


def _arrival(part: str, value: int) -> str:
    if part == "weekday":
        return f"Came in on a {wording.WEEKDAYS[value]}"
    return f"Came in from {wording.PARTS_OF_THE_DAY[value]}"


def _title(name: str) -> str:
    return wording.capitalised(name.replace("_", " "))
