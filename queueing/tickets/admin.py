from django.contrib import admin

from queueing.engine.deadlines.admin import TimedSettingsAdmin
from queueing.engine.rules.admin import RuleAdmin
from queueing.tickets.models import TicketRule, TicketSettings
from queueing.tickets.queue import tickets


@admin.register(TicketRule)
class TicketRuleAdmin(RuleAdmin):
    queue = tickets


@admin.register(TicketSettings)
class TicketSettingsAdmin(TimedSettingsAdmin):
    job = tickets
    lede = "What counts as an escalation, how many to flag, and what the board shows."
    parts = {
        "What counts as an escalation": ["horizon_days", "ignore_within_hours", "ignored_kinds"],
        "How many to flag: fill in one": ["daily_capacity", "min_precision", "min_recall"],
        "Time": ["calendar"],
        **TimedSettingsAdmin.parts,
    }
    words = {
        **TimedSettingsAdmin.words,
        "horizon_days": (
            "Days to look ahead",
            "The model predicts whether {a_noun} will escalate within this many days. "
            "A change applies from the next training.",
        ),
        "ignore_within_hours": (
            "Ignore escalations in the first hours",
            "Nobody could have stepped in this soon after {a_noun} was opened.",
        ),
        "ignored_kinds": ("Kinds of escalation to ignore", "Put commas between them."),
        "daily_capacity": ("New flags a day", "As many as the team can follow up."),
        "min_precision": (
            "Share of flags that must be right",
            "0.3 means that 3 in 10 flagged {plural} would go on to escalate.",
        ),
        "min_recall": (
            "Share of escalations to catch",
            "0.8 means that 8 in 10 escalations are flagged beforehand.",
        ),
    }
