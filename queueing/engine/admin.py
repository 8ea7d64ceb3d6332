from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.db import models
from django.http import HttpRequest

from accounts import jobs
from accounts.admin import AuditedAdmin
from accounts.admin.base import chip
from accounts.admin_site import Group
from queueing.engine import alerts
from queueing.engine.deadlines import admin as deadlines_admin  # noqa: F401
from queueing.engine.models import Alert
from queueing.engine.queue import queues
from queueing.engine.teams import admin as teams_admin  # noqa: F401
from queueing.engine.teams import people_admin  # noqa: F401
from queueing.engine.teams.models import Team

MEASURES = [
    (Alert.Measure.PRIORITY, "Priority, in points"),
    (Alert.Measure.RISK, "Risk now, in percent"),
    (Alert.Measure.PROBABILITY, "Probability, in percent (for lateness, the one on arrival)"),
]


@admin.register(Alert)
class AlertAdmin(AuditedAdmin):
    group = Group.DEADLINES
    icon = "bell"
    place = 3
    lede = "Send an email or a chat message when something in a queue becomes urgent."
    when_empty = "Add an alert such as “Email the desk when the risk reaches 60%”."
    words = {
        "name": ("Name", "It begins each message, such as “Likely to be late”."),
        "queue": ("Watch", ""),
        "team": ("Whose work", ""),
        "emails_members": ("Email the team's members too", "Those who have an email address."),
        "measure": ("When this…", ""),
        "threshold": ("…reaches", "You hear about each item once."),
        "emails": ("Email", "One address, or several with commas between."),
        "webhook": (
            "Webhook address",
            "Slack, Teams and Google Chat each give you one for a channel. "
            "Your own program can have one too.",
        ),
        "webhook_for": ("The webhook belongs to", "Choose only if a test message does not arrive."),
        "enabled": ("On", ""),
    }

    fields = [
        "name",
        "queue",
        "team",
        "measure",
        "threshold",
        "emails",
        "emails_members",
        "webhook",
        "webhook_for",
        "enabled",
    ]
    list_display = ["name", "watches", "when", "tells", "status"]
    actions = ["send_a_test"]
    unlogged = ("webhook",)
    formfield_overrides = {models.URLField: {"assume_scheme": "https"}}

    def get_fields(self, request: HttpRequest, obj: Alert | None = None) -> Any:
        needless = () if Team.objects.exists() else ("team", "emails_members")
        fields = [name for name in self.fields if name not in needless]
        return [*fields, "secret"] if obj else fields

    def get_readonly_fields(self, request: HttpRequest, obj: Alert | None = None) -> list[str]:
        # What it has already told is kept by the queue's own keys.
        return ["queue", "secret"] if obj else []

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name == "measure":
            return forms.ChoiceField(choices=MEASURES)
        if db_field.name == "team":
            kwargs["empty_label"] = "All teams"
        if db_field.name == "queue":
            shown = [name for name in queues() if not jobs.is_hidden(name)]
            choices = [(name, jobs.title_of(name)) for name in shown]
            return forms.ChoiceField(choices=choices)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    @admin.action(description="Send a test message")
    def send_a_test(self, request: HttpRequest, chosen: models.QuerySet[Alert]) -> None:
        for alert in chosen:
            alerts.send_a_test(queues()[alert.queue], alert)
        words = "The test is on its way. Settings → Sent messages shows whether it arrived."
        messages.success(request, words)

    @admin.display
    def watches(self, alert: Alert) -> str:
        title = jobs.title_of(alert.queue)
        return f"{title}: {alert.team}" if alert.team else title

    @admin.display
    def when(self, alert: Alert) -> str:
        unit = " points" if alert.measure == Alert.Measure.PRIORITY else "%"
        return f"{alert.measure.capitalize()} reaches {alert.threshold:g}{unit}"

    @admin.display
    def tells(self, alert: Alert) -> str:
        """A webhook's path is often its password."""
        members = "The team's members" if alert.emails_members else ""
        return ", ".join(filter(None, [members, alert.emails, urlsplit(alert.webhook).hostname]))

    @admin.display
    def status(self, alert: Alert) -> str:
        return chip("On", "good") if alert.enabled else chip("Off")
