from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from django.template.defaultfilters import date
from django.utils.timezone import localtime

from accounts.models import Role
from background import services as background
from core import bulk
from core.arrays import Flags, Floats, Integers
from core.columns import Array, Columns, NamedRow
from core.spelling import canonical
from core.text import Text
from core.units import DAY
from queueing.engine import wording
from queueing.engine.actions.acts import (
    ASSIGN,
    CLOSE,
    DISAGREE,
    HOLD,
    NOTE,
    REOPEN,
    RESUME,
    SHARING,
    SNOOZE,
    UNASSIGN,
    Act,
)
from queueing.engine.deadlines import waiting
from queueing.engine.definition import Parameters, Tab
from queueing.engine.live import reading
from queueing.engine.queue import Chip, Clock, Hindsight, SimpleRule, View
from queueing.engine.ranking.facts import CLOSED, REOPENED, Facts
from queueing.engine.ranking.lists import Ranking
from queueing.engine.ranking.priority import Signal, Term
from queueing.engine.ranking.reasons import on_the_row
from queueing.engine.worktime.clocks import WorkClocks
from queueing.journeys import ledger, rules
from queueing.journeys.ml.explaining import how_many, updates
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.snapshots import Spans
from queueing.journeys.ml.training_set import JourneyTrainingSet, JudgedModel
from queueing.journeys.queue import JourneyQueue
from queueing.journeys.scorer import Extras
from queueing.tickets import features, thresholds
from queueing.tickets.columns import SCHEMA
from queueing.tickets.models import Ticket, TicketSettings
from scoring.registry.jobs import Figure

if TYPE_CHECKING:
    from scoring.ml.fitting.learners import Contenders, Examples

UPDATES_FOR_HALF = 10
LONGEST_ESCALATED_FIRST = Term(
    "A point for each day since it was escalated",
    weight=1,
    signal=Signal(
        "Escalated",
        "Days since",
        lambda tickets: tickets.escalated_for / tickets.day,
        lambda ticket: f"Escalated {wording.worked(ticket.escalated_for, ticket)} ago",
    ),
)


def _many_updates(ticket: NamedRow) -> str:
    return updates(ticket.updates) if ticket.updates >= UPDATES_FOR_HALF else ""


def _is_watched(tickets: Columns) -> Flags:
    return np.isnan(tickets.escalated_for) & np.isnan(tickets.held_since)


class TicketQueue(JourneyQueue):
    name = "tickets"
    item_name = "ticket"
    role = Role.SUPPORT_LEAD
    schema = SCHEMA
    settings_model = TicketSettings
    lookback = 0
    splits_by_item = False

    signals = {
        "risk": rules.chance("Escalation risk", "risk", "escalating"),
        "rising": rules.RISING,
        "busy": Signal(
            "Many updates",
            "Goes up with each update. Ten updates get half the weight",
            lambda tickets: tickets.updates / (tickets.updates + UPDATES_FOR_HALF),
            lambda ticket: updates(ticket.updates),
            reason=_many_updates,
        ),
        "silence": rules.SILENCE,
        "new": rules.NEW,
        "deadline": Signal(
            "Deadline near",
            "Rises steadily towards its deadline, if a target gives it one",
            lambda tickets: tickets.used,
            wording.due_in,
            reason=on_the_row,
        ),
    }
    default_weights = {"risk": 80, "rising": 10, "busy": 5, "silence": 5}
    simple_rules = {
        "youngest": SimpleRule("Youngest first", lambda tickets: -tickets.age),
        "oldest": SimpleRule("Oldest first", lambda tickets: tickets.age),
        "most_updates": SimpleRule("Most updates first", lambda tickets: tickets.updates),
    }
    tabs = [
        Tab("open", "Watchlist", _is_watched),
        Tab(
            "escalated",
            "Escalated",
            lambda tickets: ~np.isnan(tickets.escalated_for) & np.isnan(tickets.held_since),
            [LONGEST_ESCALATED_FIRST],
            is_ranked=False,
            is_worse=True,
        ),
        waiting.tab(lambda tickets: ~np.isnan(tickets.held_since)),
    ]
    views = {
        "alerts": View("Over the threshold", lambda tickets: tickets.alert),
        "rising": View(
            "Rising",
            lambda tickets: (
                tickets.probability > wording.ABOUT_USUAL[1] * tickets.earlier_probability
            ),
        ),
        "overdue": View("Overdue", lambda tickets: tickets.is_overdue),
    }
    acts = [
        Act("resolve", "Resolve", "Resolved", "d", sets="closed_at", finishes=True, is_common=True),
        ASSIGN,
        Act(
            "escalate",
            "Mark escalated",
            "Escalated",
            "e",
            sets="escalated_at",
            finishes=True,
            is_common=True,
        ),
        HOLD,
        RESUME,
        SNOOZE,
        NOTE,
        *SHARING,
        UNASSIGN,
        DISAGREE,
        CLOSE,
        REOPEN,
    ]

    risk_heading = "Risk"
    outcome = "escalated"
    positives = "escalations"
    outcome_titles = "Caught", "Missed", "Flagged, and handled", "False alarms"
    flag_meaning = "over the threshold before it was escalated"
    decided = "escalated_at"
    judges_by_silence = False

    def question(self) -> dict[str, Any]:
        settings = TicketSettings.current()
        listed = map(str.strip, settings.ignored_kinds.split(","))
        kinds = sorted({canonical(kind) for kind in listed if kind})
        return {
            "horizon_days": settings.horizon_days,
            "ignore_within_hours": settings.ignore_within_hours,
            "ignored_kinds": kinds,
        }

    def spans(self, items: pd.DataFrame, until: float, question: dict[str, Any]) -> Spans:
        escalated = features.escalated_at(items)
        start = items["opened_at"].to_numpy()
        ended = np.fmin(escalated, items["closed_at"].to_numpy())
        end = np.fmin(ended, until - question["horizon_days"] * DAY)
        counts = self._counts(items, until, question)
        return Spans(start, np.where(counts, end, start), counts & (escalated <= until))

    def labels(self, items: pd.DataFrame, at: Floats, question: dict[str, Any]) -> Flags:
        return features.escalated_at(items) <= at + question["horizon_days"] * DAY

    def extras(self, history: EventHistory, everything: pd.DataFrame | None = None) -> Extras:
        named = history.facts.items.customer.compact()
        turns = SCHEMA.events.filter(kind__in=[CLOSED, REOPENED])
        if everything is None:
            names = ["customer", *SCHEMA.times]
            theirs = bulk.look_up(Ticket, "customer", named.vocabulary.values, names)
            codes = Text.of(theirs.customer).coded_by(named.vocabulary)
            theirs = theirs.adding({"customer": codes.astype(float)})
            turns = turns.filter(**{"item__among": theirs.keys.tolist()})
            numbers = np.where(named.is_blank, np.nan, named.codes)
        else:
            theirs = Columns.from_frame(everything)
            numbers = ledger.fingerprint(history.facts.items.frame["customer"])
        customers = features.Customers(theirs, bulk.read_columns(turns, ["item", "at", "kind"]))
        return lambda rows, at: customers.features(numbers[rows], at)

    def count_words(self, feature: str, count: int) -> str:
        if feature.endswith("escalations"):
            return f"The customer has {how_many(count, 'earlier escalation')}"
        # These words are stored with the score, so they must outlast a renaming of tickets.
        return f"The customer has {how_many(count, 'other')} open"

    def contenders(self, examples: "Examples") -> "Contenders":
        from scoring.ml.fitting.learners import logistic_or_boosted  # noqa: PLC0415

        return logistic_or_boosted(examples)

    def trade_offs(
        self, training_set: JourneyTrainingSet, tested: JudgedModel, history: EventHistory
    ) -> list[dict[str, float]]:
        test = training_set.snapshots.among(tested.test)
        weeks = max(float(np.ptp(test.at)), DAY) / (7 * DAY)
        every_row = np.ones(len(test.rows), dtype=bool)
        unseen, _ = tested.on_the_serving_scale(training_set.table, every_row)
        escalates = training_set.outcome[tested.test]
        return thresholds.trade_offs(test.rows, unseen, escalates, test.items, weeks)

    def choice(self) -> str:
        match TicketSettings.current().trade_off:
            case ("min_precision", share):
                return f"at least {100 * share:g}% of alerts are right"
            case ("min_recall", share):
                return f"at least {100 * share:g}% of escalations are caught"
            case ("daily_capacity", alerts):
                return f"at most {alerts:g} new alerts a day"
        return "a balance of alerts and misses"

    def state(
        self, facts: Facts, at: float, attributes: Columns, settings: Any, context: None
    ) -> dict[str, Array]:
        state = super().state(facts, at, attributes, settings, context)
        return state | {"customer": facts.items.customer}

    def on_the_clock(self, facts: Facts, clocks: WorkClocks) -> dict[str, Array]:
        escalated = facts.items.escalated_at
        escalated_for = np.where(escalated <= clocks.at, clocks.since(escalated), np.nan)
        return {**clocks.standing(), "escalated_for": escalated_for}

    def remarks(self, state: Columns, at: float) -> dict[int, str]:
        return waiting.reasons(self.name, state, at)

    def verdicts(
        self, state: Columns, parameters: Parameters | None, settings: TicketSettings
    ) -> dict[str, Array]:
        threshold = _threshold(parameters, settings) if parameters else np.inf
        # The question is whether it will escalate, which has no answer once it has.
        probability = np.where(np.isnan(state.escalated_for), state.probability, np.nan)
        return {"probability": probability, "alert": probability >= threshold}

    def at_a_glance(self) -> list[Figure]:
        return self.counts_on_the_board("on the watchlist", view="alerts")

    def clock(self, row: NamedRow) -> Clock:
        age = wording.worked(row.age, row)
        is_urgent = row.is_overdue and isnan(row.held_since)
        return Clock(age, "Opened", self.opened_on(row), is_urgent, status=_deadline(row))

    def chips(self, row: NamedRow) -> list[Chip]:
        chips = [Chip("Alert", "warn")] if row.alert else []
        if not isnan(row.escalated_for):
            chips.append(Chip("Escalated", "urgent"))
        if not isnan(row.held_since):
            chips.append(Chip("On hold"))
        return chips

    def flagged(self, ranking: Ranking, settings: TicketSettings) -> Integers:
        return ranking.keys[ranking.where(self.views["alerts"].holds)]

    def flagged_by_score(self, facts: Facts, scored: Columns, parameters: Parameters) -> Integers:
        # An escalation raises its own ticket's score, which is no warning of it.
        is_awaited = np.isnan(facts.items.escalated_at[facts.rows(scored.keys)])
        threshold = _threshold(parameters, TicketSettings.current())
        return scored.keys[is_awaited & (scored.probability >= threshold)]

    def settings_changed(self) -> None:
        super().settings_changed()
        background.start("flag", self.name)

    def can_be_saved(self, state: Columns) -> Flags:
        return _is_watched(state)

    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        has_escalated = pd.Series(features.escalated_at(items) <= at, index=items.index)
        is_decided = has_escalated | (items["closed_at"] <= at)
        return has_escalated[is_decided & self._counts(items, at, self.question())].astype(float)

    def hindsight(self, facts: Facts, until: float) -> Hindsight:
        question = self.question()
        items = facts.items.frame
        counts = self._counts(items, until, question)

        def outcome(keys: Integers, at: float) -> Floats:
            rows = facts.rows(keys)
            is_known = at + question["horizon_days"] * DAY <= until
            escalates = self.labels(items.take(rows), np.full(len(rows), at), question)
            return np.where(counts[rows] & is_known, escalates, np.nan)

        return outcome

    def rates(self, facts: Facts, until: float) -> pd.DataFrame:
        outcomes = self.outcomes(facts.items.frame, until)
        judged = facts.items.frame.loc[outcomes.index]
        decided = judged[["escalated_at", "closed_at"]].min(axis="columns")
        return pd.DataFrame({"at": decided, f"Of the {self.plural} decided that week": outcomes})

    def _counts(self, items: pd.DataFrame, until: float, question: dict[str, Any]) -> Flags:
        left_out = features.left_out(items, until, question).values()
        return ~np.any([*left_out, items["unknown_at"] <= until], axis=0)


def _deadline(ticket: NamedRow) -> str:
    if isnan(ticket.due_at):
        return ""
    if not ticket.is_overdue:
        return wording.due_in(ticket)
    return f"Overdue since {date(localtime(reading.as_moment(ticket.due_at)), 'j M')}"


def _threshold(parameters: dict[str, Any], settings: TicketSettings) -> float:
    return thresholds.chosen(parameters["trade_offs"], settings.trade_off)["threshold"]


tickets = TicketQueue()
