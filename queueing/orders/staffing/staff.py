"""Who could take an order: people who are available, have room, and have the skills or the experience."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.clock import local_times
from core.spelling import canonical
from queueing.engine.ranking.facts import Facts, latest
from queueing.orders.pace import RECENT
from scoring.ml.attributes.values import group_codes, holds_numbers

ORDERS_THAT_PROVE_A_SKILL = 3
MOST_VALUES = 200
SUGGESTIONS = 5
ROSTER = ["reference", "name", "skills", "available_from", "available_until", "capacity"]


@dataclass(frozen=True)
class Suggestion:
    assignee: str
    name: str
    reasons: list[str]


class Experience:
    """The orders that each assignee has completed lately."""

    def __init__(self, facts: Facts, at: float) -> None:
        self._facts, self._at, self._counts = facts, at, dict[str, pd.DataFrame]()

    @cached_property
    def orders(self) -> pd.DataFrame:
        facts, completed = self._facts, self._facts.column("completed_at")
        orders = facts.items[(completed <= self._at) & (completed > self._at - RECENT)]
        events = facts.events_until(self._at, orders.index).set_index("item")
        assignee = latest(events["assignee"], orders["assignee"]).astype(object)
        on_time = orders["completed_at"] <= orders["due_at"]
        return pd.DataFrame({"assignee": assignee, "on_time": on_time}).dropna()

    def counts(self, attribute: str) -> pd.DataFrame:
        """A row for each assignee, and a column for each of the attribute's values."""
        if attribute not in self._counts:
            values = self._facts.attributes.reindex(index=self.orders.index, columns=[attribute])[attribute]
            values = values.astype(object).map(canonical, na_action="ignore")
            self._counts[attribute] = self.orders.groupby(["assignee", values]).size().unstack(fill_value=0)
        return self._counts[attribute]


class Staff:
    """Everybody on the roster, as they stand at one moment."""

    def __init__(
        self, roster: pd.DataFrame, experience: Experience, assignees: pd.Series, at: float, zone: str
    ) -> None:
        """`assignees` holds that of each open order, by id or by name."""
        self._roster, self._experience = roster, experience
        ids, names = (
            {canonical(word): person for person, word in enumerate(roster[column]) if isinstance(word, str)}
            for column in ("reference", "name")
        )
        self._person_called = names | ids
        self._skills = [set(_listed(skills)) for skills in roster["skills"].fillna("")]
        self._vocabulary = set[str]().union(*self._skills)
        self._load = self._by_person(assignees.value_counts())
        now = str(local_times(np.array([at]), zone)[0].floor("s"))
        hours = zip(roster["available_from"].fillna(""), roster["available_until"].fillna(""), strict=True)
        available = np.array([_is_within(now, start, end) for start, end in hours], dtype=bool)
        self._free: Flags = available & ~(self._load >= roster["capacity"].to_numpy(float))

    def nobody_for(self, attributes: pd.DataFrame) -> Flags:
        needs = self._needs(attributes)
        groups = group_codes(needs)
        _, first = np.unique(groups, return_index=True)
        lacking = [not self._suitable(needs.iloc[row].dropna().to_dict()).any() for row in first]
        return np.array(lacking, dtype=bool)[groups]

    def suggestions(self, attributes: pd.DataFrame) -> list[Suggestion]:
        """For the one order in `attributes`. Those who have done most like it, and on time, come first."""
        needs, orders = self._needs(attributes).iloc[0].dropna().to_dict(), self._experience.orders
        done = self._by_person(orders["assignee"].value_counts())
        on_time = self._by_person(orders["assignee"][orders["on_time"]].value_counts())
        alike = {
            value: self._done_with(name, canonical(value))
            for name, column in attributes.items()
            if isinstance(value := column.iloc[0], str)
            and len(column.cat.categories) <= MOST_VALUES
            and not holds_numbers(column)
        }
        merit = sum((np.log1p(counts) for counts in alike.values()), np.ones(len(done)))
        merit *= (on_time + 4) / (done + 5) / (1 + self._load / 4)
        people = [person for person in np.argsort(-merit, kind="stable") if self._suitable(needs)[person]]
        return [self._describe(person, needs, alike, done, on_time) for person in people[:SUGGESTIONS]]

    def _describe(
        self, person: int, needs: dict[str, str], alike: dict[str, Floats], done: Floats, on_time: Floats
    ) -> Suggestion:
        row, reasons = self._roster.iloc[person], []
        if skills := [value for value in alike if canonical(value) in self._skills[person] & set(needs.values())]:
            reasons.append(f"Skilled in {', '.join(skills)}")
        if done[person]:
            # The value that is rarest among all orders says most about who is suited.
            rarest = min((value for value in alike if alike[value][person]), key=lambda v: alike[v].sum(), default=None)
            like_it = f", {alike[rarest][person]:.0f} of them {rarest}" if rarest else ""
            reasons.append(f"{done[person]:.0f} done lately{like_it}; {on_time[person] / done[person]:.0%} on time")
        room = "" if pd.isna(row["capacity"]) else f" of {row['capacity']:g}"
        reasons.append(f"{self._load[person]:.0f}{room} in hand")
        return Suggestion(row["reference"], row["name"] if pd.notna(row["name"]) else row["reference"], reasons)

    def _needs(self, attributes: pd.DataFrame) -> pd.DataFrame:
        """An order needs those of its values that anybody lists as a skill."""
        needs = {}
        for name, column in attributes.items():
            if self._vocabulary and len(values := column.cat.categories) <= MOST_VALUES:
                skills = np.array([own if (own := canonical(v)) in self._vocabulary else None for v in values] + [None])
                if any(skills):
                    needs[name] = skills[column.array.codes]
        return pd.DataFrame(needs, index=attributes.index, dtype=object)

    def _suitable(self, needs: dict[str, str]) -> Flags:
        suitable = self._free.copy()
        for name, skill in needs.items():
            listed = np.array([skill in own for own in self._skills], dtype=bool)
            suitable &= listed | (self._done_with(name, skill) >= ORDERS_THAT_PROVE_A_SKILL)
        return suitable

    def _done_with(self, attribute: str, value: str) -> Floats:
        return self._by_person(self._experience.counts(attribute).get(value, pd.Series(dtype=float)))

    def _by_person(self, counts: pd.Series) -> Floats:
        counts = counts[counts > 0]
        people: Integers = np.array([self._person_called.get(canonical(word), -1) for word in counts.index], np.int64)
        return np.bincount(people + 1, counts.to_numpy(float), len(self._roster) + 1)[1:].astype(float)


def roster_from(experience: Experience) -> pd.DataFrame:
    """Stands in where no assignees have been loaded: whoever has completed an order lately."""
    return pd.DataFrame({"reference": experience.orders["assignee"].unique()}).reindex(columns=ROSTER).astype(object)


def _listed(skills: str) -> list[str]:
    return [canonical(skill.strip()) for skill in re.split(r"[,;|\n]", skills) if skill.strip()]


def _is_within(now: str, start: str, end: str) -> bool:
    """All are by the site's clock. A bound is a time of every day, a whole date, or one moment."""

    def reading(bound: str) -> str:
        return now[11:16] if len(bound) == len("09:00") else now[: len(bound)]

    has_begun = not start or reading(start) >= start
    has_not_ended = not end or reading(end) < end or (len(end) == len("2025-03-31") and reading(end) == end)
    is_overnight = len(start) == len(end) == len("09:00") and end <= start
    return (has_begun or has_not_ended) if is_overnight else (has_begun and has_not_ended)
