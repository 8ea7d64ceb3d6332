import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from django.conf import settings as site

from accounts.models import Role
from background.catalogue import Progress
from core import bulk
from core.arrays import Flags, Floats
from core.units import DAY, HOUR
from intake.selectors import attributes_known, reported_until
from queueing.engine import wording
from queueing.engine.actions.acts import CLOSE, NOTE, SNOOZE, TAKE, Act
from queueing.engine.live.snapshot import Standing
from queueing.engine.queue import Clock, Queue, SimpleRule, Tab, View
from queueing.engine.ranking.facts import Facts, Scores, latest
from queueing.orders import rules
from queueing.orders.columns import SCHEMA
from queueing.orders.ml import outcomes
from queueing.orders.ml.features import LONG, SHORT, lead_time
from queueing.orders.ml.model import LateModel
from queueing.orders.models import Assignee, OrderSettings
from queueing.orders.pace import RECENT, Pace
from queueing.orders.staffing.staff import ROSTER, Experience, Staff, roster_from
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.fitting.candidate import Candidate
from scoring.registry.models import Study

MOST_ANSWERS = 2000
JUST_PLACED = 2 * DAY
ASSIGN = Act("assign", "Assign", "Assigned", "a", asks="text", prompt="Assign to", sets="assignee")


@dataclass(frozen=True)
class Context:
    pace: Pace
    experience: Experience


class OrderQueue(Queue):
    name, title, noun = "orders", "Orders", "order"
    role = Role.DUTY_EDITOR
    schema = SCHEMA
    settings_model = OrderSettings
    lookback = max(RECENT, JUST_PLACED + LONG + outcomes.UNKNOWN_WINDOW)

    signals = rules.SIGNALS
    default_weights = rules.DEFAULT_WEIGHTS
    measures = [rules.LEAD_HOURS]
    simple_rules = {
        "earliest_deadline": SimpleRule("Earliest deadline first", lambda orders: -orders.left),
        # Where deadlines are dates, a day's orders all tie, and this is what sorting a list by deadline gives.
        "earliest_then_oldest": SimpleRule(
            "Earliest deadline, then oldest", lambda orders: orders.used / 2 - orders.left
        ),
        "time_used": SimpleRule("Most time used first", lambda orders: orders.used),
    }
    tabs = [
        Tab("open", "Queue", lambda orders: orders.left >= 0),
        Tab("overdue", "Overdue", lambda orders: orders.left < 0, terms=[rules.OVERDUE], is_worse=True),
    ]
    views = {
        "waiting": View("Not accepted", lambda orders: orders.waiting),
        "accepted": View("Accepted", lambda orders: orders.accepted),
        "unstaffed": View("Nobody suitable is free", lambda orders: orders.unstaffed),
        "soon": View("Due soon", lambda orders: orders.left <= orders.notice),
        "risky": View("High risk", lambda orders: orders.probability >= wording.HIGH * orders.usual_rate),
    }
    acts = [
        TAKE,
        ASSIGN,
        Act("extend", "Extend", "Extended", "e", asks="time", prompt="Extend the deadline by", sets="due_at"),
        SNOOZE,
        NOTE,
        Act("accept", "Accepted", "Accepted", "c", sets="accepted_at"),
        Act("complete", "Done", "Completed", "d", sets="completed_at", finishes=True),
        Act("cancel", "Cancelled", "Cancelled", sets="cancelled_at", finishes=True),
        CLOSE,
    ]

    clock_heading, risk_heading = "Time left", "Initial risk"
    outcome, positives = "late", "late orders"
    fate_titles = "Late, and flagged in time", "Late, and missed", "Flagged, and rescued", "False alarms"
    decided = "due_at"
    figures_template = "queueing/orders/_figures.html"
    detail_template = "queueing/orders/_suggestions.html"

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        # Scoring needs only numpy, so processes that never train are spared importing scikit-learn.
        from queueing.orders.ml import training  # noqa: PLC0415

        return training.train(self._lesson(at.timestamp(), progress), progress)

    def alternatives(self, study: Study, progress: Progress) -> dict[str, Any]:
        from queueing.orders.ml import training  # noqa: PLC0415

        lesson = self._lesson(study.subject.learned_until.timestamp(), progress)
        return training.alternatives(lesson, study.subject.figures, progress)

    studies = {"alternatives": alternatives}

    def score(self, facts: Facts, parameters: dict[str, Any], moments: Sequence[float]) -> list[Scores]:
        """An order's risk is fixed at placement, so one pass serves every moment."""
        ever_open = facts.items.index[:0]
        for at in moments:
            ever_open = ever_open.union(self.schema.open_at(facts, at))
        return [LateModel.from_json(parameters).score(facts, ever_open)] * len(moments)

    def score_some(self, facts: Facts, parameters: dict[str, Any], items: pd.Index, at: float) -> Scores:
        return LateModel.from_json(parameters).score(facts, items)

    def facts_for_scoring(self, items: pd.Index) -> Facts:
        """The live board's own facts will do for orders that have just been placed."""
        facts = self.recent.facts()
        earliest = facts.items["placed_at"].reindex(items).to_numpy().min()
        if earliest > time.time() - JUST_PLACED and facts.column("placed_at").min() < earliest - SHORT:
            return facts
        return self.history.facts()

    def context(self, facts: Facts, at: float) -> Context:
        return Context(Pace(facts, at), Experience(facts, at))

    def state(
        self, facts: Facts, at: float, attributes: pd.DataFrame, settings: OrderSettings, context: Context
    ) -> pd.DataFrame:
        state = rules.state(facts, at, attributes.index, settings.notice_hours, context.pace)
        unstaffed = (state["assignee"].isna() & ~state["accepted"]).to_numpy(copy=True)
        if (roster := _roster()) is None:
            return state.assign(unstaffed=False)
        staff = Staff(roster, context.experience, state["assignee"], at, site.TIME_ZONE)
        unstaffed[unstaffed] = staff.nobody_for(attributes[unstaffed])
        return state.assign(unstaffed=unstaffed)

    def clock(self, row: Any) -> Clock:
        assignee = row.assignee if isinstance(row.assignee, str) else ""
        if row.waiting:
            status = f"Offered: {assignee}" if assignee else "Not accepted"
        else:
            status = assignee or ("Accepted" if row.accepted else "")
        return Clock(
            words=wording.duration(row.left) if row.left >= 0 else f"{wording.duration(-row.left)} over",
            caption="Due",
            moment=datetime.fromtimestamp(row.due_at, UTC),
            urgent=row.left <= row.notice,
            status=status,
        )

    def about(self, standing: Standing, state: pd.DataFrame, attributes: pd.DataFrame) -> dict[str, Any]:
        experience, assignees = standing.context.experience, standing.state["assignee"]
        roster = _roster()
        staff = Staff(
            roster_from(experience) if roster is None else roster, experience, assignees, standing.at, site.TIME_ZONE
        )
        suggestions = staff.suggestions(attributes.drop(columns="assignee"))
        present = state["assignee"].iloc[0]
        return {
            "has_roster": roster is not None,
            "suggestions": [s for s in suggestions if present not in (s.assignee, s.name)],
        }

    def answers_for(self, act: Act) -> list[str]:
        if act is not ASSIGN:
            return []
        return list(Assignee.objects.order_by("reference").values_list("reference", flat=True)[:MOST_ANSWERS])

    def last_news(self, items: pd.DataFrame, at: float) -> float:
        return outcomes.last_news(items, at)

    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        judged = self._judged(items, at)
        return pd.Series(outcomes.is_late(items), index=items.index, dtype=float)[judged]

    def outcomes_by_hand(self, items: pd.DataFrame) -> pd.Series:
        judged = (outcomes.judged_at(items) <= time.time()) & items["unknown_at"].isna().to_numpy()
        return pd.Series(outcomes.is_late(items), index=items.index, dtype=float)[judged]

    def is_void(self, items: pd.DataFrame) -> Flags:
        return super().is_void(items) | (items["cancelled_at"] <= items["due_at"]).to_numpy()

    def can_be_saved(self, state: pd.DataFrame) -> pd.Series:
        """Before the first deadline, by which it is judged. An order extended after that is late already."""
        return np.minimum(state["left"], state[rules.LEAD_HOURS] * HOUR - state["age"]) >= state["notice"]

    def rates(self, facts: Facts, until: float) -> pd.DataFrame:
        orders = facts.items[self._judged(facts.items, until)]
        last_due = latest(facts.events_until(until, orders.index).set_index("item")["due_at"], orders["due_at"])
        ended = orders[["completed_at", "cancelled_at"]].min(axis="columns")
        # One that is still inside its extension has not missed it.
        missed = ~(ended <= last_due) & (last_due <= until)
        rates = {"Against the first deadline": outcomes.is_late(orders), "Against the extended deadline": missed}
        return pd.DataFrame({"at": orders["due_at"]} | rates, dtype=float)

    def trial(self, facts: Facts, parameters: dict[str, Any], since: float, until: float) -> tuple[Floats, Flags]:
        judged = self._judged(facts.items, until) & (facts.column("due_at") > since) & ~self._excluded(facts)
        scores = LateModel.from_json(parameters).score(facts, facts.items.index[judged])
        return scores.probability.to_numpy(), outcomes.is_late(facts.items)[judged]

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        return find_leaks(
            outcomes.cases(items, attributes, self._judged(items, at), self.last_news(items, at), site.TIME_ZONE),
            said={},
        )

    def _judged(self, items: pd.DataFrame, at: float) -> Flags:
        return outcomes.is_judged(items, self.last_news(items, at), reported_until(self.name))

    def _lesson(self, at: float, progress: Progress) -> Any:
        from queueing.orders.ml import training  # noqa: PLC0415

        progress("Reading the orders")
        facts = self.history.facts()
        until = self.last_news(facts.items, at)
        return training.prepare(
            facts,
            until,
            self._judged(facts.items, until),
            site.TIME_ZONE,
            attributes_known(self.name),
            self._excluded(facts),
            progress,
        )

    def _excluded(self, facts: Facts) -> Flags:
        """By the values that orders arrived with."""
        own = pd.DataFrame({rules.LEAD_HOURS: lead_time(facts) / HOUR}, index=facts.items.index).join(
            facts.items["assignee"]
        )
        return np.any(
            [np.zeros(len(own), dtype=bool), *(term.applies(own, facts.attributes) for term in self.exclusions())],
            axis=0,
        )


def _roster() -> pd.DataFrame | None:
    return bulk.read(Assignee.objects.all(), ROSTER) if Assignee.objects.exists() else None


orders = OrderQueue()
