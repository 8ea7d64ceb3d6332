"""Which escalations count, and what a ticket's customer has been through."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.spelling import canonical
from core.units import DAY, HOUR
from queueing.engine.ranking.facts import CLOSED, REOPENED
from scoring.ml.timeline import STRETCH, Timeline

REMEMBERED = 365 * DAY
CUSTOMER_WORDS = {"other open tickets": "other open ticket", "earlier escalations": "earlier escalation"}


def escalated_at(tickets: pd.DataFrame) -> Floats:
    """An escalation after the ticket was closed is another matter."""
    return np.where(tickets["escalated_at"] > tickets["closed_at"], np.nan, tickets["escalated_at"])


def left_out(tickets: pd.DataFrame, until: float, question: dict[str, Any]) -> dict[str, Flags]:
    """The escalated tickets that are no part of the question, by reason."""
    escalated = escalated_at(tickets)
    too_soon = escalated - tickets["opened_at"].to_numpy() <= question["ignore_within_hours"] * HOUR
    ignored = [
        kind for kind in tickets["escalation_kind"].dropna().unique() if canonical(kind) in question["ignored_kinds"]
    ]
    of_a_kind = tickets["escalation_kind"].isin(ignored).to_numpy() & ~too_soon
    return {"too soon": too_soon & (escalated <= until), "of an ignored kind": of_a_kind & (escalated <= until)}


class Customers:
    """Built from every ticket of the customers in question. A customer is a number, or NaN if there is none."""

    def __init__(self, tickets: pd.DataFrame, turns: pd.DataFrame) -> None:
        """`turns` are the closings and reopenings before a ticket's last closing."""
        tickets = tickets[tickets["customer"].notna()]
        groups, self._known = pd.factorize(tickets["customer"])

        def with_turns(times: pd.Series, kind: str) -> Timeline:
            own = turns[(turns["kind"] == kind) & turns["item"].isin(tickets.index)]
            return Timeline(
                np.append(groups, groups[tickets.index.get_indexer(own["item"])]), np.append(times, own["at"])
            )

        self._opened = with_turns(tickets["opened_at"], REOPENED)
        self._ended = with_turns(tickets[["closed_at", "unknown_at"]].min(axis="columns"), CLOSED)
        self._escalated = Timeline(groups, escalated_at(tickets))

    def features(self, customers: Floats, at: Floats) -> Iterator[tuple[str, Floats]]:
        groups: Integers = self._known.get_indexer(customers)
        opened, ended = (own.window(groups, at, STRETCH / 2)[0] for own in (self._opened, self._ended))
        yield "customer/other open tickets", np.log1p(np.maximum(opened - ended - 1, 0))
        yield "customer/earlier escalations", np.log1p(self._escalated.window(groups, at, REMEMBERED)[0])
