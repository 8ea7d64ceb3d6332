from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from django.conf import settings as site
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Role
from core.arrays import Flags, Floats
from core.columns import Array, Columns, NamedRow
from core.units import DAY
from intake.parsing.roles import AttributeRole
from intake.selectors import attribute_roles
from queueing.engine import wording
from queueing.engine.actions.acts import ASSIGN, CLOSE, NOTE, REOPEN, SHARING, SNOOZE, UNASSIGN, Act
from queueing.engine.definition import Parameters, Tab
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.models import Action, Item, done_by
from queueing.engine.queue import Chip, Clock, SimpleRule, View
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.lists import OpenItems
from queueing.engine.ranking.priority import Signal
from queueing.engine.ranking.reasons import on_the_row
from queueing.journeys import rules
from queueing.journeys.ml.history import EventHistory
from queueing.journeys.ml.snapshots import Snapshots, Spans
from queueing.journeys.ml.training_set import JourneyTrainingSet, JudgedModel
from queueing.journeys.queue import SETTLES, JourneyQueue
from queueing.journeys.scorer import Extras
from queueing.leads import answering, calls, features, worth
from queueing.leads.answering import Answering
from queueing.leads.columns import SCHEMA
from queueing.leads.models import LeadSettings
from scoring.ml.predictors import Mean
from scoring.registry.jobs import Figure

if TYPE_CHECKING:
    from scoring.ml.fitting.learners import Contenders, Examples

STAGES_BEGIN = (1, 3, 5, 8)
"""Day 0, days 1 and 2, 3 and 4, 5 to 7, and older."""
ANSWERED = {"kind": "call", "answered": 1}
UNANSWERED = {"kind": "call", "answered": 0}
CALLS = [
    Act(
        "answered",
        "Answered",
        "Called, and answered",
        "c",
        logs=ANSWERED,
        finishes=True,
        is_common=True,
    ),
    Act(
        "unanswered",
        "No answer",
        "Called, with no answer",
        "o",
        logs=UNANSWERED,
        finishes=True,
        is_common=True,
    ),
    Act(
        "callback",
        "Call back later",
        "Called, and to be called back",
        "b",
        asks="time",
        prompt="Call back in",
        logs=ANSWERED,
        logs_time_as="callback_at",
        finishes=True,
        is_common=True,
    ),
]


LARGEST_FIRST = SimpleRule("Largest value first", lambda leads: leads.stake)


@dataclass(frozen=True)
class Context:
    answering: Answering
    values: worth.Values


class LeadQueue(JourneyQueue):
    name = "leads"
    item_name = "lead"
    role = Role.SALES
    schema = SCHEMA
    settings_model = LeadSettings
    lookback = answering.RECENT
    splits_by_item = True

    signals = {
        "chance": worth.weighed_by_value(
            rules.chance("Chance of converting", "chance", "converting")
        ),
        "answers": Signal(
            "Likely to answer now",
            "Goes up at hours when calls get answered, and for those who have answered before",
            lambda leads: leads.answers,
            lambda lead: f"{wording.chance(lead.answers)} likely to answer now",
            reason=calls.has_answered,
        ),
        "unworkable": Signal(
            "Not workable",
            "Gets the full weight if its chance was below your cut-off at the start, and still is",
            lambda leads: ~leads.workable,
            lambda lead: "Its chance is below the cut-off",
            reason=on_the_row,
        ),
        "callback": calls.CALLBACK,
        "new": rules.NEW,
        "rising": rules.RISING,
        "silence": rules.SILENCE,
    }
    default_weights = {
        "chance": 70,
        "answers": 10,
        "new": 10,
        "rising": 10,
        "unworkable": -10,
        "callback": 100,
    }
    simple_rules = {
        "newest": SimpleRule("Newest first", lambda leads: -leads.age),
        "latest_activity": SimpleRule("Latest activity first", lambda leads: -leads.silence),
    }
    tabs = [
        Tab("open", "To call", lambda leads: np.isnan(leads.back_at)),
        Tab("resting", "Called", lambda leads: ~np.isnan(leads.back_at), returns_to="open"),
    ]
    views = {
        "workable": View("Workable", lambda leads: leads.workable),
        "unworkable": View("Not workable", lambda leads: ~leads.workable),
        "uncalled": View("Not called yet", lambda leads: leads.calls == 0),
    }
    acts = [
        *CALLS,
        Act("convert", "Mark converted", "Converted", "d", sets="converted_at", finishes=True),
        Act("lose", "Mark lost", "Lost", "l", sets="lost_at", finishes=True),
        replace(ASSIGN, is_common=False),
        SNOOZE,
        NOTE,
        *SHARING,
        UNASSIGN,
        CLOSE,
        REOPEN,
    ]

    risk_heading = "Chance"
    outcome = "converted"
    positives = "conversions"
    outcome_titles = (
        "Converted, and flagged",
        "Converted, and never flagged",
        "Flagged and worked, in vain",
        "Flagged, and never worked",
    )
    decided = "converted_at"
    detail_template = "queueing/leads/_about.html"
    detail_heading = "When to call, and its score over time"
    is_a_call_list = True

    def question(self) -> dict[str, Any]:
        return {"horizon_days": LeadSettings.current().horizon_days}

    def spans(self, items: pd.DataFrame, until: float, question: dict[str, Any]) -> Spans:
        start = items["created_at"].to_numpy()
        horizon = start + question["horizon_days"] * DAY
        is_unknown = items["unknown_at"].to_numpy() <= np.minimum(horizon, until)
        counts = (horizon <= until) & ~is_unknown
        end = np.fmin(items[["converted_at", "lost_at"]].min(axis="columns").to_numpy(), horizon)
        converts = features.converts(items, horizon - start)
        return Spans(start, np.where(counts, end, start), counts & converts)

    def snapshots(self, facts: Facts, until: float, question: dict[str, Any]) -> Snapshots:
        """Also the moment just after creation, when a lead is marked workable or not."""
        daily = super().snapshots(facts, until, question)
        spans = self.spans(facts.items.frame, until, question)
        rows = np.flatnonzero(spans.end > spans.start + SETTLES)
        first = Snapshots(rows, spans.start[rows] + SETTLES, np.ones(len(rows)), np.ones(len(rows)))
        both = Snapshots(*map(np.append, vars(first).values(), vars(daily).values()))
        return both.among(np.argsort(both.rows, kind="stable"))

    def labels(self, items: pd.DataFrame, at: Floats, question: dict[str, Any]) -> Flags:
        return features.converts(items, question["horizon_days"] * DAY)

    def extras(self, history: EventHistory, everything: pd.DataFrame | None = None) -> Extras:
        return partial(features.calls, history)

    def count_words(self, feature: str, count: int) -> str:
        return calls.in_words(count, feature.partition("/")[2])

    def contenders(self, examples: "Examples") -> "Contenders":
        staged = cache(partial(examples.staged, STAGES_BEGIN))
        return {
            "Pooled logistic regression": lambda: examples.logistic,
            "Boosted trees for each age": staged,
            "The mean of both": lambda: Mean([examples.logistic, staged()]),
            "A network over the boosted trees": lambda: examples.network(staged()),
        }

    def trade_offs(
        self, training_set: JourneyTrainingSet, tested: JudgedModel, history: EventHistory
    ) -> list[dict[str, float]]:
        test = training_set.snapshots.among(tested.test)
        first = test.at == history.opened[test.rows] + SETTLES
        unseen, serving = tested.on_the_serving_scale(training_set.table, first)
        converts = training_set.outcome[tested.test][first]
        return features.trade_offs(unseen, serving, converts, test.items[first])

    def choice(self) -> str:
        share = LeadSettings.current().conversions_given_up
        return f"give up at most {100 * share:g}% of conversions"

    def other_moments(self, opened: Floats, at: float) -> dict[str, Floats]:
        moments = super().other_moments(opened, at)
        moments["first_probability"] = np.minimum(opened + SETTLES, at)
        return moments

    def context(self, facts: Facts, at: float, parameters: Parameters | None) -> Context:
        attribute = self.context_stamp()
        values = worth.Values()
        if attribute:
            values = worth.Values.among(self.open_facts(facts, at), attribute)
        return Context(Answering(facts.events, at, site.TIME_ZONE), values)

    def context_stamp(self) -> str:
        """The attribute that is a lead's value."""
        return attribute_roles(self.name).get(AttributeRole.VALUE, "")

    def state(
        self,
        facts: Facts,
        at: float,
        attributes: Columns,
        settings: LeadSettings,
        context: Context,
    ) -> dict[str, Array]:
        state = super().state(facts, at, attributes, settings, context)
        state["answers"] = context.answering.chance(facts, at)
        state["horizon"] = np.full(len(facts), settings.horizon_days * DAY)
        state |= context.values.state(attributes, ranks_by_value=settings.rank_by_value)
        return state | calls.state(facts, at, settings.rest_hours)

    def verdicts(
        self, state: Columns, parameters: Parameters | None, settings: LeadSettings
    ) -> dict[str, Array]:
        threshold = 0.0
        if parameters:
            point = features.chosen(parameters["trade_offs"], settings.conversions_given_up)
            threshold = point["threshold"]
        # A large value can keep a lead in. A small one never puts it out, or more conversions
        # would be given up than were agreed to.
        least = threshold / np.maximum(state.stake, 1)
        is_set_aside = (state.first_probability < least) & (state.probability < least)
        return {"workable": ~is_set_aside, "expected_value": state.probability * state.value}

    def at_a_glance(self) -> list[Figure]:
        return self.counts_on_the_board("to call", view="uncalled")

    def clock(self, row: NamedRow) -> Clock:
        status = ""
        if row.callback_at > 0:
            status = f"Call back {_when(row.callback_at)}"
        elif row.back_at > 0:
            status = f"Back {_when(row.back_at)}"
        age = wording.duration(row.age)
        return Clock(age, "Came in", self.opened_on(row), row.callback_is_due, status)

    def chips(self, row: NamedRow) -> list[Chip]:
        if row.callback_is_due:
            return [Chip("Callback due", "urgent")]
        if not row.workable:
            return [Chip("Not workable")]
        return [Chip(f"Called {wording.how_often(row.calls)}")] if row.calls else []

    def overdue_since(self, state: Columns) -> Floats:
        return np.where(state.callback_is_due, state.callback_at, np.nan)

    def remarks(self, state: Columns, at: float) -> dict[int, str]:
        made = _calls_made_here(state.keys.tolist(), at)
        return {call.item: f"{call.actor} called {_when(call.at.timestamp())}" for call in made}

    def warning(self, item: Item, action: Action) -> str:
        if not self.act(action.kind).logs:
            return ""
        lately = action.at - timedelta(hours=LeadSettings.current().rest_hours)
        made = _calls_made_here([item.pk], action.at.timestamp())
        earlier = made.filter(at__gt=lately).exclude(pk=action.pk).last()
        if earlier is None or earlier.actor == action.actor:
            return ""
        when = _when(earlier.at.timestamp())
        return f"Note that {earlier.actor} called {self.noun} {item.reference} too, {when}."

    def about(self, snapshot: Snapshot, item: OpenItems) -> dict[str, object]:
        context: Context = snapshot.method.context
        about = super().about(snapshot, item)
        best = context.answering.best_hours(snapshot.at)
        about["hours"] = [(f"{hour:02}:00", wording.chance(rate)) for hour, rate in best]
        [answers_now] = item.state.answers
        about["now"] = wording.chance(answers_now) if answers_now > 0 else ""
        return about

    def ranks_by_value(self) -> bool:
        return LeadSettings.current().rank_by_value and bool(self.context_stamp())

    def rivals(self) -> Mapping[str, SimpleRule]:
        if self.ranks_by_value():
            return {**self.simple_rules, "largest": LARGEST_FIRST}
        return self.simple_rules

    def stakes(self, state: Columns) -> Floats:
        return state.stake

    def stakes_in_words(self) -> str:
        if not self.ranks_by_value():
            return ""
        return "Conversions count by their value: one that is worth twice the usual counts as two."

    def can_be_saved(self, state: Columns) -> Flags:
        return state.age < state.horizon

    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        """Only once the horizon has passed, or quick endings would stand for all."""
        horizon = self.question()["horizon_days"] * DAY
        is_known = (items["created_at"] + horizon <= at) & items["unknown_at"].isna()
        converts = pd.Series(features.converts(items, horizon), index=items.index, dtype=float)
        return converts[is_known]

    def rates(self, facts: Facts, until: float) -> pd.DataFrame:
        outcomes = self.outcomes(facts.items.frame, until)
        created = facts.items.frame["created_at"][outcomes.index]
        return pd.DataFrame({"at": created, f"Of the {self.plural} created that week": outcomes})


def _calls_made_here(leads: list[int], at: float) -> QuerySet[Action]:
    """Oldest first."""
    kinds = [call.key for call in CALLS]
    made = Action.objects.filter(queue=LeadQueue.name, item__in=leads, kind__in=kinds)
    made = made.filter(done_by(datetime.fromtimestamp(at, UTC)), undone_by=None)
    return made.select_related("actor")


def _when(at: float) -> str:
    return f"{timezone.localtime(datetime.fromtimestamp(at, UTC)):%a %d %b, %H:%M}"


leads = LeadQueue()
