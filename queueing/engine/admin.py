from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import models
from django.http import HttpRequest

from accounts.admin import AuditedAdmin
from queueing.engine import alerts
from queueing.engine.deadlines import admin as deadlines_admin  # noqa: F401
from queueing.engine.models import Alert
from queueing.engine.queue import queues


@admin.register(Alert)
class AlertAdmin(AuditedAdmin):
    fields = [
        "name",
        "queue",
        "measure",
        "threshold",
        "emails",
        "webhook",
        "webhook_for",
        "enabled",
    ]
    list_display = ["name", "queue", "measure", "threshold", "enabled"]
    actions = ["send_a_test"]
    unlogged = ("webhook",)
    formfield_overrides = {models.URLField: {"assume_scheme": "https"}}

    def get_fields(self, request: HttpRequest, obj: Alert | None = None) -> Any:
        return [*self.fields, "secret"] if obj else self.fields

    def get_readonly_fields(self, request: HttpRequest, obj: Alert | None = None) -> list[str]:
        # What it has already told is kept by the queue's own keys.
        return ["queue", "secret"] if obj else []

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name == "queue":
            choices = [(queue.name, queue.title) for queue in queues().values()]
            return forms.ChoiceField(choices=choices)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    @admin.action(description="Send a test message")
    def send_a_test(self, request: HttpRequest, chosen: models.QuerySet[Alert]) -> None:
        for alert in chosen:
            alerts.send_a_test(queues()[alert.queue], alert)
        messages.success(request, "It will be sent in a moment. Messages shows whether it arrived.")
