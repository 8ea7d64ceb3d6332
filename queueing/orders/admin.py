from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.template.defaultfilters import floatformat

from accounts.admin import AuditedAdmin
from intake.storing import revisions
from queueing.engine.deadlines.admin import ChoosesCalendar, TimedSettingsAdmin
from queueing.engine.rules.admin import RuleAdmin
from queueing.orders.models import Assignee, OrderRule, OrderSettings
from queueing.orders.queue import orders


@admin.register(OrderRule)
class OrderRuleAdmin(RuleAdmin):
    queue = orders


@admin.register(OrderSettings)
class OrderSettingsAdmin(TimedSettingsAdmin):
    job = orders
    lede = "Working hours, what the board shows, and the trial."
    parts = {
        "Time": ["calendar", "notice_hours"],
        **TimedSettingsAdmin.parts,
        "Results": ["flagged_rows", "holdout_share"],
    }
    words = {
        **TimedSettingsAdmin.words,
        "notice_hours": (
            "Warning that staff need, in working hours",
            "With less time left than this, it is too late to save {a_noun}. "
            "Leave blank for a quarter of the time that {plural} are usually given.",
        ),
        "holdout_share": (
            "Share of {plural} in the trial",
            "0.1 ranks one new {noun} in ten by its deadline alone, so that Results can show "
            "whether the ranking helps. 0 means no trial.",
        ),
    }


@admin.register(Assignee)
class AssigneeAdmin(ChoosesCalendar, AuditedAdmin):
    job_name = orders.name
    icon = "contact"
    place = 3
    lede = "Who does the work, with their skills and hours. The board suggests who is free."
    when_empty = "Add people here, or upload a list of them under Data."
    words = {
        "reference": ("Id", "Exactly as your files name this {assignee_noun}."),
        "name": ("Name", ""),
        "skills": ("Skills", "What they can handle, as your data spells it: PDF, Thesis."),
        "calendar": ("Calendar", "The days and hours that they work."),
        "available_from": ("Available from", "A time each day (09:00), or a date (2025-03-31)."),
        "available_until": ("Available until", "A time each day (17:00), or a date (2025-06-30)."),
        "capacity": ("Most open {plural} at once", "Leave blank for no limit."),
    }

    fields = (
        "reference",
        "name",
        "skills",
        "calendar",
        "available_from",
        "available_until",
        "capacity",
    )
    list_display = (*fields[:-1], "most_at_once")
    without_a_calendar = "None: any day"
    search_fields = ["reference", "name", "skills"]
    ordering = ["reference"]

    @property
    def heading(self) -> str:
        return orders.assignees_title

    @property
    def noun(self) -> str:
        return orders.assignee_noun

    @admin.display(ordering="capacity")
    def most_at_once(self, assignee: Assignee) -> str:
        return floatformat(assignee.capacity)

    def worded(self, text: str) -> str:
        return orders.worded(text)

    def get_object(
        self, request: HttpRequest, object_id: str, from_field: str | None = None
    ) -> Assignee | None:
        if request.method == "POST":
            # Loading locks the job and then the row. The other way round, the two could deadlock.
            revisions.lock(orders.name)
        return super().get_object(request, object_id, from_field)

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm, change: bool) -> None:
        with revisions.writing(orders.name) as revision:
            obj.revision = revision
            super().save_model(request, obj, form, change)

    def delete_model(self, request: HttpRequest, obj: Assignee) -> None:
        with revisions.writing(orders.name):
            obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Assignee]) -> None:
        with revisions.writing(orders.name):
            queryset.delete()
