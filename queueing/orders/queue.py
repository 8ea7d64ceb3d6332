import time
from collections.abc import Sequence
from datetime import UTC, datetime
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from django.conf import settings as site

from accounts.jobs import in_own_words
from accounts.models import Role
from background.catalogue import Progress
from core.arrays import Flags, Floats, Integers
from core.caching import cached
from core.columns import Array, Columns, NamedRow
from core.refusal import Refusal
from core.units import HOUR
from core.words import counted
from intake.selectors import attributes_known, kept_from_models, reported_until
from queueing.engine import wording
from queueing.engine.actions.acts import (
    ASSIGN,
    CLOSE,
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
from queueing.engine.live.snapshot import Snapshot
from queueing.engine.queue import Chip, Clock, Queue, SimpleRule, View
from queueing.engine.ranking.facts import Facts, Scores
from queueing.engine.ranking.lists import OpenItems
from queueing.orders import rules
from queueing.orders.columns import SCHEMA
from queueing.orders.ml import outcomes, timing
from queueing.orders.ml.model import LateModel
from queueing.orders.ml.pace import RECENT, Pace
from queueing.orders.ml.training_set import OrderTrainingSet, prepare
from queueing.orders.models import Assignee, OrderSettings
from queueing.orders.risk import explaining
from queueing.orders.risk.model import RiskNow
from queueing.orders.risk.sightings import sightings
from queueing.orders.scorer import LateScorer
from queueing.orders.staffing import roster
from queueing.orders.staffing.experience import Experience
from queueing.orders.staffing.staff import Staff, labels_among, roster_from
from queueing.orders.trial import groups
from queueing.orders.trial.services import designs
from scoring.ml.attributes.leaks import find_leaks
from scoring.ml.fitting.candidate import Candidate
from scoring.registry.models import ModelVersion, Study


class Context:
    """What an order's state depends on, besides its own facts."""

    def __init__(self, facts: Facts, at: float, parameters: Parameters | None) -> None:
        self._facts = facts
        self._at = at
        self.pace = Pace(facts, at, RiskNow.of_version(parameters).similar_by)
        self.roster = roster.read()
        self.trials = designs()

    @cached
    def staff(self) -> Staff:
        facts = self._facts
        experience = Experience(facts, self._at)
        in_hand = rules.assignees(orders.open_facts(facts, self._at), self._at)
        labels = labels_among(facts.latest_attributes())
        people = self.roster or roster_from(experience)
        return Staff(people, experience, in_hand, labels, self._at, site.TIME_ZONE)


def _is_in_the_queue(orders: Columns) -> Flags:
    return orders.has_deadline & ~orders.is_overdue & ~orders.is_set_aside


def _shows_a_high_risk(orders: Columns) -> Flags:
    return (orders.risk_now >= wording.HIGH * orders.usual_rate) & ~orders.in_holdout


class OrderQueue(Queue):
    name = "orders"
    item_name = "order"
    role = Role.DUTY_EDITOR
    schema = SCHEMA
    settings_model = OrderSettings
    lookback = RECENT

    signals = rules.SIGNALS
    default_weights = rules.DEFAULT_WEIGHTS
    fits_its_weights = True
    measures = [rules.LEAD_HOURS, rules.RISK_NOW]
    changing_measures = [rules.RISK_NOW]
    simple_rules = {
        "earliest_deadline": SimpleRule("Earliest deadline first", lambda orders: -orders.left),
        # Where deadlines are dates, a day's orders all tie,
        # and this is what sorting a list by deadline gives.
        "earliest_then_oldest": SimpleRule(
            "Earliest deadline, then oldest", lambda orders: orders.used / 2 - orders.left
        ),
        "time_used": SimpleRule("Most time used first", lambda orders: orders.used),
    }
    tabs = [
        Tab("open", "Queue", _is_in_the_queue),
        Tab(
            "overdue",
            "Overdue",
            lambda orders: orders.is_overdue & ~orders.is_set_aside,
            terms=[rules.OVERDUE],
            is_worse=True,
        ),
        waiting.tab(lambda orders: orders.is_set_aside),
        Tab(
            "no_deadline",
            "No deadline",
            lambda orders: ~orders.has_deadline & ~orders.is_set_aside,
            terms=[rules.OLDEST_FIRST],
            hides_when_empty=True,
            stands_in=True,
            notice_template="queueing/orders/_no_deadline.html",
        ),
    ]
    views = {
        "waiting": View("Not accepted", lambda orders: orders.waiting),
        "accepted": View("Accepted", lambda orders: orders.accepted),
        "unstaffed": View("Nobody suitable is free", lambda orders: orders.unstaffed),
        "held": View("On hold", lambda orders: orders.is_set_aside),
        "soon": View("Due soon", lambda orders: orders.left <= orders.notice),
        "risky": View("High risk", _shows_a_high_risk),
    }
    acts = [
        Act(
            "complete",
            "Mark done",
            "Completed",
            "d",
            sets="completed_at",
            finishes=True,
            is_common=True,
        ),
        ASSIGN,
        Act(
            "extend",
            "Extend",
            "Extended",
            "e",
            asks="time",
            prompt="Extend the deadline by",
            sets="due_at",
            is_common=True,
        ),
        HOLD,
        RESUME,
        SNOOZE,
        NOTE,
        *SHARING,
        UNASSIGN,
        Act("accept", "Mark accepted", "Accepted", "c", sets="accepted_at"),
        Act("cancel", "Mark cancelled", "Cancelled", sets="cancelled_at", finishes=True),
        CLOSE,
        REOPEN,
    ]

    clock_heading = "Time left"
    risk_heading = "Risk now"
    probability_heading = "Risk at placement"
    risk_template = "queueing/orders/_risk_now.html"
    outcome = "late"
    outcome_titles = (
        "Late, and flagged in time",
        "Late, and missed",
        "Flagged, and rescued",
        "False alarms",
    )
    decided = "due_at"
    figures_template = "queueing/orders/_figures.html"
    detail_template = "queueing/orders/_suggestions.html"
    detail_heading = "Who could do it"

    def fit(self, at: datetime, progress: Progress) -> Candidate:
        # Scoring needs only numpy, so processes that never train are spared importing scikit-learn.
        from queueing.orders.ml import training  # noqa: PLC0415

        try:
            training_set = self._training_set(at.timestamp(), progress)
        except Refusal as refusal:
            raise Refusal(in_own_words(self.name, str(refusal))) from refusal
        progress(f"Looking back at the {self.plural} while they were open")
        return training.train(training_set, sightings(training_set, self.open_facts), progress)

    def alternatives(self, study: Study, progress: Progress) -> dict[str, Any]:
        from queueing.orders.ml import training  # noqa: PLC0415

        training_set = self._training_set(study.subject.learned_until.timestamp(), progress)
        return training.alternatives(training_set, study.subject.figures, progress)

    @property
    def positives(self) -> str:  # type: ignore[override]
        return f"late {self.plural}"

    def summary(self, figures: dict[str, Any]) -> str:
        sentences = [super().summary(figures)]
        if figures.get("is_flat"):
            sentences.append(
                f"That is no better than guessing, so every {self.noun} starts at the usual risk."
            )
        if figures.get("risk_now"):
            now = figures["risk_now"]["now"]
            sentences.append(
                f"While they were open, the top tenth by risk now held {now['top_recall']:.0%} "
                f"(AUC {now['auc']:.3f}), with {now['mean_probability']:.1%} expected to be late "
                f"and {now['rate']:.1%} late in fact."
            )
        return " ".join(sentences)

    studies = {"alternatives": alternatives}

    def signals_lacking(self, parameters: Parameters) -> list[str]:
        return [] if RiskNow.is_in(parameters) else ["risk_now"]

    def scorer(self, version: ModelVersion) -> LateScorer:
        return LateScorer(version)

    def score(self, facts: Facts, parameters: Parameters, moments: Sequence[float]) -> list[Scores]:
        """An order's risk is fixed at placement, so one pass serves every moment."""
        ever_open = np.zeros(len(facts), dtype=bool)
        for at in moments:
            ever_open |= SCHEMA.is_open(facts, at)
        scores = LateModel.from_json(parameters).score_among(facts, ever_open)
        return [scores.explaining_each_once()] * len(moments)

    def facts_since(self, moment: float) -> Facts:
        """An open order may be years old, and its score depends on the orders before it."""
        return reading.facts_of(SCHEMA, SCHEMA.items)

    def context(self, facts: Facts, at: float, parameters: Parameters | None) -> Context:
        return Context(facts, at, parameters)

    def context_stamp(self) -> object:
        return roster.stamp()

    def is_on_trial(self, at: float, context: Context) -> bool:
        return any(trial.runs_at(at) for trial in context.trials)

    def in_holdout(self, facts: Facts, at: float, context: Context) -> Flags:
        return groups.in_holdout(context.trials, facts.items.reference, facts.items.placed_at, at)

    def state(
        self,
        facts: Facts,
        at: float,
        attributes: Columns,
        settings: OrderSettings,
        context: Context,
    ) -> dict[str, Array]:
        state = rules.state(facts, at, settings.notice_hours, context.pace)
        unstaffed = np.zeros(len(facts), dtype=bool)
        if context.roster:
            is_untaken = rules.assignees(facts, at).is_blank & ~(facts.items.accepted_at <= at)
            unstaffed[is_untaken] = context.staff.nobody_for(attributes.take(is_untaken))
        return state | {"unstaffed": unstaffed}

    def clock(self, row: NamedRow) -> Clock:
        if not row.has_deadline:
            return Clock("None set", "No deadline", None, urgent=False)
        is_held = not isnan(row.held_since)
        is_moving = is_held and not (row.is_promised or row.is_overdue)
        return Clock(
            words=_time_left(row),
            caption="If resumed now, due" if is_moving else "Due",
            moment=datetime.fromtimestamp(int(row.due_at), UTC),
            urgent=row.left <= row.notice and not row.is_set_aside,
        )

    def chips(self, row: NamedRow) -> list[Chip]:
        if not isnan(row.held_since):
            return [Chip("On hold")]
        if row.waiting:
            return [Chip("Not accepted")]
        return [Chip("Accepted")] if row.accepted and not row.assignee else []

    def risk_words(self, row: NamedRow) -> str:
        return "Late" if row.risk_now == 1 else super().risk_words(row)

    def verdicts(
        self, state: Columns, parameters: Parameters | None, settings: OrderSettings
    ) -> dict[str, Array]:
        at_placement = {"probability": np.where(state.has_deadline, state.probability, np.nan)}
        now = RiskNow.of_version(parameters).columns(state.adding(at_placement))
        return at_placement | now | {rules.RISK_NOW: np.round(100 * now["risk_now"])}

    def remarks(self, state: Columns, at: float) -> dict[int, str]:
        return waiting.reasons(self.name, state, at)

    def users_of_calendar(self, reference: str) -> list[str]:
        count = Assignee.objects.filter(calendar=reference).count()
        people = [counted(count, "assignee")] if count else []
        return [*super().users_of_calendar(reference), *people]

    def about(self, snapshot: Snapshot, item: OpenItems) -> dict[str, object]:
        context: Context = snapshot.method.context
        [present] = item.state.assignee.tolist()

        def people(items: OpenItems) -> Integers:
            return context.staff.people(items.state.assignee)

        # With every assignment so far,
        # or somebody who works down the list would overload one person.
        in_hand = [ranking.column(people) for ranking in snapshot.whole.rankings.values()]
        staff = context.staff.holding(np.concatenate(in_hand))
        stays = snapshot.scope.holds_with(item.attributes, "assignee", staff.references)
        suggestions = staff.suggestions(item.attributes.without(["assignee"]), among=stays)
        others = [person for person in suggestions if present not in (person.assignee, person.name)]
        return {
            "has_roster": bool(context.roster),
            "suggestions": others,
            "risk_steps": _risk_steps(snapshot, item.state),
        }

    def roster(self) -> list[str]:
        return list(Assignee.objects.values_list("reference", flat=True))

    def as_judged(self, facts: Facts, until: float) -> Columns:
        return timing.as_judged(facts, until)

    def outcomes(self, items: pd.DataFrame, at: float) -> pd.Series:
        judged = self._judged(items, at)
        return pd.Series(outcomes.is_late(items), index=items.index, dtype=float)[judged]

    def outcomes_by_hand(self, items: pd.DataFrame) -> pd.Series:
        judged = (outcomes.judged_at(items) <= time.time()) & items["unknown_at"].isna().to_numpy()
        return pd.Series(outcomes.is_late(items), index=items.index, dtype=float)[judged]

    def is_void(self, items: Columns) -> Flags:
        is_withdrawn = items.cancelled_at <= items.due_at
        lacks_a_deadline = np.isnan(items.due_at) | outcomes.had_no_chance(items)
        return super().is_void(items) | is_withdrawn | lacks_a_deadline

    def can_be_saved(self, state: Columns) -> Flags:
        """Before the first deadline, by which it is judged.

        An order extended after that is late already.
        """
        left_of_the_first = state[rules.LEAD_HOURS] * HOUR - state.age
        return (np.minimum(state.left, left_of_the_first) >= state.notice) & ~state.is_set_aside

    def rates(self, facts: Facts, until: float) -> pd.DataFrame:
        items = self.as_judged(facts, until)
        is_judged = self._judged(items.frame, until)
        facts = facts.only(is_judged).until(until)
        judged = items.take(is_judged)
        last_due = facts.overlaid(judged.due_at, facts.events.due_at)
        ended = np.fmin(judged.completed_at, judged.cancelled_at)
        rates = {
            "at": judged.due_at,
            "Against the first deadline": outcomes.is_late(judged),
            # One that is still inside its extension has not missed it.
            "Against the extended deadline": ~(ended <= last_due) & (last_due <= until),
        }
        return pd.DataFrame(rates, index=judged.keys, dtype=float)

    def predictions_and_outcomes(
        self, facts: Facts, parameters: Parameters, since: float, until: float
    ) -> tuple[Floats, Flags]:
        items = self.as_judged(facts, until)
        judged = self._judged(items.frame, until) & (items.due_at > since)
        judged &= ~self._excluded(facts)
        scores = LateModel.from_json(parameters).score_among(facts, judged)
        return scores.columns.probability, outcomes.is_late(items)[judged]

    def leaks(self, items: pd.DataFrame, attributes: pd.DataFrame, at: float) -> dict[str, str]:
        until = outcomes.last_news(items, at)
        cases = outcomes.cases(items, attributes, self._judged(items, at), until, site.TIME_ZONE)
        return find_leaks(cases, said={})

    def _judged(self, items: pd.DataFrame, at: float) -> Flags:
        return outcomes.is_judged(items, outcomes.last_news(items, at), reported_until(self.name))

    def _training_set(self, at: float, progress: Progress) -> OrderTrainingSet:
        progress(f"Reading the {self.plural}")
        facts = reading.facts_of(SCHEMA, SCHEMA.items)
        until = outcomes.last_news(facts.items.frame, at)
        items = self.as_judged(facts, until)
        judged = self._judged(items.frame, until)
        said = attributes_known(self.name)
        excluded = self._excluded(facts)
        kept_out = kept_from_models(self.name)
        zone = site.TIME_ZONE
        return prepare(facts, items, until, judged, zone, said, kept_out, excluded, progress)

    def _excluded(self, facts: Facts) -> Flags:
        """By the values that orders arrived with."""
        excluded = np.zeros(len(facts), dtype=bool)
        exclusions = self.exclusions()
        if not exclusions:
            return excluded
        lead_time = timing.as_placed(facts, in_working_time=True).lead_time
        measures = Columns(facts.keys, {rules.LEAD_HOURS: lead_time / HOUR})
        attributes = facts.attributes.adding({"assignee": facts.items.assignee})
        for term in exclusions:
            excluded |= term.applies(measures, attributes)
        return excluded


def _risk_steps(snapshot: Snapshot, order: Columns) -> list[explaining.Step]:
    if snapshot.version is None or order.is_overdue[0] or isnan(order.risk_now[0]):
        return []
    return explaining.steps(RiskNow.of_version(snapshot.version.parameters), order)


def _time_left(order: NamedRow) -> str:
    if not order.left:
        return "Just overdue" if order.is_overdue else "None left"
    length = wording.worked(abs(order.left), order)
    return f"{length} over" if order.is_overdue else length


orders = OrderQueue()
