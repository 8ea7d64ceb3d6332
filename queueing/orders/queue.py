from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from django.conf import settings

from accounts.models import Role
from background.catalogue import Progress
from intake.selectors import attributes_known
from queueing.engine import wording
from queueing.engine.facts import Facts, Scores
from queueing.engine.queue import Clock, Queue, Tab, View
from queueing.orders import outcomes, pace, rules
from queueing.orders.columns import SCHEMA
from queueing.orders.late_model import LateModel
from queueing.orders.models import OrderSettings
from scoring.ml.candidate import Candidate
from scoring.ml.leaks import find_leaks


class OrderQueue(Queue):
    name, title, noun = "orders", "Orders", "order"
    role = Role.DUTY_EDITOR
    schema = SCHEMA
    settings_model = OrderSettings
    figures_template = "queueing/orders/_figures.html"
    lookback = pace.RECENT

    signals = rules.SIGNALS
    default_weights = rules.DEFAULT_WEIGHTS
    tabs = [
        Tab("open", "Queue", lambda orders: orders.left >= 0),
        Tab("overdue", "Overdue", lambda orders: orders.left < 0, terms=[rules.OVERDUE]),
    ]
    views = {
        "waiting": View("Not accepted", lambda orders: orders.waiting),
        "accepted": View("Accepted", lambda orders: orders.accepted),
        "soon": View("Due soon", lambda orders: orders.left <= orders.notice),
        "risky": View("High risk", lambda orders: orders.probability >= wording.HIGH * orders.usual_rate),
    }
    clock_heading, risk_heading = "Time left", "Initial risk"
    outcome = "late"

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        # Scoring needs only numpy, so processes that never train are spared importing scikit-learn.
        from queueing.orders.training import train  # noqa: PLC0415

        progress("Reading the orders")
        return train(self.history.facts(), at.timestamp(), settings.TIME_ZONE, attributes_known(self.name), progress)

    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        judged = outcomes.is_judged(items, outcomes.last_news(items, at))
        return pd.Series(outcomes.is_late(items), index=items.index, dtype=float)[judged]

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        return find_leaks(outcomes.cases(items, attributes, outcomes.last_news(items, at), settings.TIME_ZONE), said={})

    def score(self, facts: Facts, parameters: dict[str, Any], moments: Sequence[float]) -> list[Scores]:
        """An order's risk is fixed at placement, so one pass serves every moment."""
        ever_open = facts.items.index[:0]
        for at in moments:
            ever_open = ever_open.union(self.schema.open_at(facts, at))
        return [LateModel.from_json(parameters).score(facts, ever_open)] * len(moments)

    def state(self, facts: Facts, at: float, items: pd.Index, settings: OrderSettings) -> pd.DataFrame:
        return rules.state(facts, at, items, settings.notice_hours)

    def clock(self, row: Any) -> Clock:
        assignee = "" if pd.isna(row.assignee) else row.assignee
        return Clock(
            words=wording.duration(row.left) if row.left >= 0 else f"{wording.duration(-row.left)} over",
            caption="Due",
            moment=datetime.fromtimestamp(row.due_at, UTC),
            urgent=row.left <= row.notice,
            status="Not accepted" if row.waiting else assignee or ("Accepted" if row.accepted else ""),
        )


orders = OrderQueue()
