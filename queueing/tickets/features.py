"""Which escalations count, and what a ticket's customer has been through."""

from typing import Any

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers, is_among
from core.columns import Array, Columns
from core.spelling import canonical
from core.units import DAY, HOUR
from queueing.engine.ranking.facts import CLOSED, REOPENED
from scoring.ml.timeline import EVER, Timeline

REMEMBERED = 365 * DAY


def escalated_at(tickets: Columns | pd.DataFrame) -> Floats:
    """An escalation after the ticket was closed is another matter."""
    return np.where(tickets["escalated_at"] > tickets["closed_at"], np.nan, tickets["escalated_at"])


def left_out(tickets: pd.DataFrame, until: float, question: dict[str, Any]) -> dict[str, Flags]:
    """The escalated tickets that are no part of the question, by reason."""
    escalated = escalated_at(tickets)
    too_soon = escalated - tickets["opened_at"].to_numpy() <= question["ignore_within_hours"] * HOUR
    kinds = tickets["escalation_kind"]
    present = kinds.dropna().unique()
    ignored = [kind for kind in present if canonical(kind) in question["ignored_kinds"]]
    of_a_kind = kinds.isin(ignored).to_numpy() & ~too_soon
    has_escalated = escalated <= until
    return {"too soon": too_soon & has_escalated, "of an ignored kind": of_a_kind & has_escalated}


class Customers:
    """Built from every ticket of the customers in question.

    A customer is a number, or NaN if there is none.
    """

    def __init__(self, tickets: Columns, turns: Columns) -> None:
        """`turns` are the closings and reopenings before a ticket's last closing.

        The tickets' keys must rise.
        """
        tickets = tickets.take(~np.isnan(tickets.customer))
        turns = turns.take(is_among(turns.item, tickets.keys))
        self._known = np.unique(tickets.customer)
        groups = self._groups(tickets.customer)

        def with_turns(times: Floats, kind: str) -> Timeline:
            some = turns.take(turns.kind == kind)
            their_groups = groups[np.searchsorted(tickets.keys, some.item)]
            return Timeline(np.append(groups, their_groups), np.append(times, some.at))

        self._opened = with_turns(tickets.opened_at, REOPENED)
        self._ended = with_turns(np.fmin(tickets.closed_at, tickets.unknown_at), CLOSED)
        self._escalated = Timeline(groups, escalated_at(tickets))

    def features(self, customers: Floats, at: Floats) -> dict[str, Array]:
        groups = self._groups(customers)
        opened, _ = self._opened.window(groups, at, EVER)
        ended, _ = self._ended.window(groups, at, EVER)
        escalations, _ = self._escalated.window(groups, at, REMEMBERED)
        return {
            "customer/other open tickets": np.log1p(np.maximum(opened - ended - 1, 0)),
            "customer/earlier escalations": np.log1p(escalations),
        }

    def _groups(self, customers: Floats) -> Integers:
        """NaN sorts last, so no customer at all is a group with no tickets."""
        return np.searchsorted(self._known, customers)
