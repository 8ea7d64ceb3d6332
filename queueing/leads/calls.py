"""What a lead's calls mean for the list: it rests after each, and comes back for its callback."""

import numpy as np

from core.columns import Array, NamedRow
from core.units import HOUR
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.priority import Signal
from queueing.journeys.ml.explaining import how_many

CALLBACK = Signal(
    "Callback due",
    "Gets the full weight from the time of a promised callback, until somebody calls",
    lambda leads: leads.callback_is_due,
    lambda lead: "Callback due",
)


def in_words(count: int, result: str) -> str:
    return f"{how_many(count, 'call').capitalize()} {result}"


def has_answered(lead: NamedRow) -> str:
    """The hour is the same for every lead, so only its own calls tell it from the others."""
    answers_most = 2 * lead.calls_answered > lead.calls
    return in_words(lead.calls_answered, "answered") if answers_most else ""


def state(facts: Facts, at: float, rest_hours: float) -> dict[str, Array]:
    is_call = ~np.isnan(facts.events.answered)
    last_call = facts.last("at", is_call)
    # A dialler's log repeats the board's calls,
    # so a later call ends no callback that is still to come.
    promised_at = facts.last("callback_at", is_call & facts.events.origin.is_one_of(["board"]))
    callback_at = np.where(last_call < promised_at, promised_at, np.nan)
    back_at = np.where(np.isnan(callback_at), last_call + rest_hours * HOUR, callback_at)
    return {
        "calls": facts.count(is_call),
        "calls_answered": facts.count(facts.events.answered == 1),
        "callback_at": callback_at,
        "callback_is_due": callback_at <= at,
        "back_at": np.where(back_at > at, back_at, np.nan),
    }
