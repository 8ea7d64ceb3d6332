"""Setting targets and the team's hours in the preview of a file that has no deadlines."""

from dataclasses import dataclass
from typing import Any, TypedDict, cast

import numpy as np
from django import forms
from django.conf import settings
from django.db import transaction
from django.http import QueryDict

from accounts.models import User
from core.spelling import STATUS_WORDS, canonical, words_in
from intake import limits
from intake.imports.offers import Answers, Offer, OfferForm
from intake.parsing.batch import Batch
from queueing.engine.deadlines import models, selectors, services, undoing
from queueing.engine.deadlines.models import Calendar, Target
from queueing.engine.deadlines.setup import NOTHING_MOVES, DeadlineSetup
from queueing.engine.loading.deadlines import deadlines_in
from queueing.engine.queue import Queue
from queueing.engine.worktime.hours import EXAMPLE
from queueing.engine.worktime.promises import DUE
from scoring.registry import configuration

LIKELY_NAMES = (
    "priorit",
    "prio",
    "sever",
    "sla",
    "urgen",
    "service",
    "shipping",
    "type",
    "categor",
)
NAMES_OF_DEADLINES = ("due", "deadline", "promise", "estimate", "expect", "schedule", "sla")
FEW_LACKING = 0.05
"""Below this share of the rows, the offer starts folded."""
MOST_VALUES = 12
MOST_COLUMNS = 8
ROWS_SAMPLED = 10_000


class LikelyColumn(TypedDict):
    name: str
    values: list[str]
    shares: list[float]


@dataclass(frozen=True)
class HoursTable:
    column: str
    rows: list[tuple[str, float, forms.BoundField]]
    """Each value, with its share of the rows and the field for its hours."""


class HoursField(forms.FloatField):
    default_validators = [models.validate_target_hours]

    def __init__(self, label: str, initial: float | None = None) -> None:
        widget = forms.NumberInput({"aria-label": label})
        super().__init__(required=False, initial=initial, widget=widget)

    def prepare_value(self, value: object) -> object:
        return f"{value:.10g}" if isinstance(value, float) else value


class TargetsForm(OfferForm):
    template_name = "queueing/engine/deadlines/_offer.html"

    column = forms.ChoiceField(label="Hours depend on", required=False)
    otherwise = HoursField("Hours for everything else")
    hours = forms.CharField(
        label="The team's hours",
        required=False,
        max_length=models.LONGEST_LIST,
        validators=[models.validate_hours],
        help_text=f"Such as {EXAMPLE}. Leave it blank for round the clock.",
    )
    holidays = forms.CharField(
        required=False,
        max_length=models.LONGEST_LIST,
        validators=[models.validate_holidays],
        help_text="Countries or regions, and your own days off, such as GB-ENG, 2025-12-24.",
    )
    zone = forms.CharField(label="Time zone", required=False, validators=[models.validate_zone])

    def __init__(self, offered: dict[str, Any], answers: Answers, data: QueryDict | None) -> None:
        self.offered = offered
        self._columns: list[LikelyColumn] = offered["columns"]
        names = [column["name"] for column in self._columns]
        initial = dict(answers)
        # A browser would post the first in place of one that is no longer on offer.
        if initial.get("column") not in names:
            initial.update(column=names[0] if names else "", targets={})
        super().__init__(data, initial=initial, prefix="offer", label_suffix="")
        cast(forms.ChoiceField, self.fields["column"]).choices = [(name, name) for name in names]
        self.fields["zone"].help_text = f"Leave it blank for {settings.TIME_ZONE}."
        for number, column in enumerate(self._columns):
            typed = initial.get("targets", {}) if column["name"] == initial["column"] else {}
            for row, value in enumerate(column["values"]):
                field = HoursField(f"Hours for {value}", initial=typed.get(value))
                self.fields[f"hours_{number}_{row}"] = field

    @property
    def is_folded(self) -> bool:
        is_answered = self.is_bound or self.initial.get("targets") or self.initial.get("otherwise")
        return bool(self.offered.get("are_few")) and not is_answered

    @property
    def tables(self) -> list[HoursTable]:
        tables = []
        for number, column in enumerate(self._columns):
            fields = [self[f"hours_{number}_{row}"] for row in range(len(column["values"]))]
            rows = list(zip(column["values"], column["shares"], fields, strict=True))
            tables.append(HoursTable(column["name"], rows))
        return tables

    def answers(self) -> Answers:
        data = self.cleaned_data
        targets = {}
        for table in self.tables:
            for value, _, field in table.rows:
                if table.column == data["column"] and data[field.name]:
                    targets[value] = data[field.name]
        names = ["column", "otherwise", "hours", "holidays", "zone"]
        return {name: data[name] for name in names} | {"targets": targets}


class TargetsOffer(Offer):
    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    def previewed(self, batch: Batch, answers: Answers) -> tuple[Batch, dict[str, Any] | None]:
        schema = self._queue.schema
        is_whole = batch.is_good & ~batch.is_blank(schema.opened)
        if not (is_whole & batch.is_blank(DUE)).any():
            return batch, None
        deadlines = deadlines_in(batch, selectors.timekeeping(schema))
        is_lacking = is_whole & np.isnan(deadlines)
        if not is_lacking.any():
            return batch.adding({DUE: deadlines}), None

        setup = DeadlineSetup.stored()
        sample = batch.where(is_lacking).sample(ROWS_SAMPLED)
        if DUE not in batch.present:
            _note_likely_deadlines(sample)
        offered = {
            "lacking": self._queue.counted(int(is_lacking.sum())),
            "are_few": bool(is_lacking.sum() < FEW_LACKING * is_whole.sum()),
            "calendar": setup.calendar_of_queue[self._queue.name],
            "columns": _likely_columns(sample),
        }
        if self._answer(setup, answers):
            policy = setup.policy_of(self._queue.name)
            deadlines = deadlines_in(batch, selectors.timekeeping_by(schema, [policy]))
            impact = setup.impact()
            if impact != NOTHING_MOVES:
                batch.findings.note(f"The targets also apply to what is stored. {impact[:-1]}")
        words = "With no deadline and no target, these are listed but are in no late rate"
        batch.note_where(is_whole & np.isnan(deadlines), words)
        return batch.adding({DUE: deadlines}), offered

    def form(self, offered: dict[str, Any], answers: Answers, data: QueryDict | None) -> OfferForm:
        return TargetsForm(offered, answers, data)

    @transaction.atomic
    def accept(self, answers: Answers, actor: User | None) -> undoing.Receipt | None:
        services.lock()
        setup = DeadlineSetup.stored()
        records = self._answer(setup, answers)
        if not records:
            return None
        before = undoing.as_they_stand()
        impact = setup.impact()
        for record in records:
            type(record).objects.filter(reference=record.reference).delete()
            record.save()
        # Together with the calendar, or finished items would keep deadlines that ignore it.
        services.publish(actor, impact, setup)
        calendar = setup.calendar_of_queue[self._queue.name]
        configuration.configure(self._queue, {"calendar": calendar}, actor)
        return undoing.receipt_since(before)

    def _answer(self, setup: DeadlineSetup, answers: Answers) -> list[Calendar | Target]:
        """Adds what the answers describe to the setup, and returns it."""
        queue = self._queue.name
        records: list[Calendar | Target] = []
        has_hours = answers.get("hours") or answers.get("holidays")
        if has_hours and not setup.calendar_of_queue[queue]:
            values = {name: answers[name] for name in ("zone", "hours", "holidays")}
            calendar = Calendar(reference=f"{queue}-team", revision=0, **values)
            calendar.clean()
            setup.calendars[calendar.reference] = calendar
            setup.calendar_of_queue[queue] = calendar.reference
            records.append(calendar)

        targets = []
        for value, hours in answers.get("targets", {}).items():
            targets.append(self._target(value, answers["column"], _as_one_value(value), hours))
        if answers.get("otherwise"):
            targets.append(self._target("everything else", "", "", answers["otherwise"]))
        for target in targets:
            setup.place(target)
        return [*records, *targets]

    def _target(self, name: str, attribute: str, value: str, hours: float) -> Target:
        queue = self._queue.name
        reference = " ".join(filter(None, [f"{queue}:", attribute, name]))[: limits.NAME_LENGTH]
        values = {"attribute": attribute, "value": value, "hours": hours, "calendar": ""}
        return Target(reference=reference, queue=queue, revision=0, **values)


def _note_likely_deadlines(sample: Batch) -> None:
    for name in sample.attribute_names:
        has_the_name = any(word.startswith(NAMES_OF_DEADLINES) for word in words_in(name))
        if has_the_name and not np.isnan(sample.attributes.text(name).times).all():
            sample.findings.note(f"{name} looks like a deadline. If it is one, map it to {DUE}")


def _likely_columns(sample: Batch) -> list[LikelyColumn]:
    """Those with a handful of values, the likeliest by its name first."""
    columns = []
    for name in sorted(sample.attribute_names, key=_unlikeliness):
        text = sample.attributes.text(name).compact()
        spellings = {canonical(value): value for value in text.values_in_use}
        is_short = all(len(value) < limits.NAME_LENGTH // 2 for value in spellings)
        if (
            1 < len(spellings) <= MOST_VALUES
            and is_short
            and STATUS_WORDS.isdisjoint(words_in(name))
        ):
            values = [spellings[value] for value in sorted(spellings)]
            shares = [float(text.where(value.__eq__).mean()) for value in sorted(spellings)]
            columns.append(LikelyColumn(name=name, values=values, shares=shares))
    return columns[:MOST_COLUMNS]


def _unlikeliness(name: str) -> tuple[int, int]:
    words = words_in(name)
    for place, beginning in enumerate(LIKELY_NAMES):
        if any(word.startswith(beginning) for word in words):
            # "priority" comes before "u_priority_confirmation", and so does "urgency".
            return len(words), place
    return limits.NAME_LENGTH, 0


def _as_one_value(value: str) -> str:
    """A target reads commas as alternatives, unless they are in quotation marks."""
    if "," not in value:
        return value
    doubled = value.replace('"', '""')
    return f'"{doubled}"'
