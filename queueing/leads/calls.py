"""What a lead's calls mean for the list: it rests after each, and comes back for its callback."""

import numpy as np
import pandas as pd

from core.units import HOUR
from queueing.engine.ranking.priority import Signal

CALLBACK = Signal(
    "Callback due",
    "1 from the time of a callback until the lead is called",
    lambda leads: leads.callback_is_due,
    lambda lead: "Callback due",
)


def state(calls: pd.DataFrame, leads: pd.Index, at: float, rest_hours: float) -> dict[str, pd.Series]:
    """`calls` are the leads' calls up to the moment, oldest first."""
    last_at = calls.groupby("item")["at"].max().reindex(leads).astype(float)
    # A dialler's log repeats the board's calls, so a later call ends no callback that is still to come.
    made_here = calls[calls["origin"] == "board"].drop_duplicates("item", keep="last").set_index("item").reindex(leads)
    promised_at = made_here["callback_at"].astype(float)
    callback_at = promised_at.where(last_at < promised_at)
    back_at = callback_at.fillna(last_at + rest_hours * HOUR)
    return {
        "calls": calls["item"].value_counts().reindex(leads, fill_value=0),
        "callback_at": callback_at,
        "callback_is_due": callback_at <= at,
        "back_at": back_at.where(back_at > at, np.nan),
    }
