from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest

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


@admin.register(Assignee)
class AssigneeAdmin(ChoosesCalendar, AuditedAdmin):
    fields = list_display = (
        "reference",
        "name",
        "skills",
        "calendar",
        "available_from",
        "available_until",
        "capacity",
    )
    without_a_calendar = "None: any day"
    search_fields = ["reference", "name", "skills"]
    ordering = ["reference"]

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
