from django.contrib import admin

from queueing.engine.rules.admin import RuleAdmin
from queueing.engine.rules.settings_admin import QueueSettingsAdmin
from queueing.leads.models import LeadRule, LeadSettings
from queueing.leads.queue import leads


@admin.register(LeadRule)
class LeadRuleAdmin(RuleAdmin):
    queue = leads


@admin.register(LeadSettings)
class LeadSettingsAdmin(QueueSettingsAdmin):
    job = leads
    lede = "Which {plural} are worth a call, how soon to call again, and what the board shows."
    parts = {
        "Calling": ["rank_by_value", "rest_hours", "conversions_given_up", "horizon_days"],
        **QueueSettingsAdmin.parts,
    }
    words = {
        **QueueSettingsAdmin.words,
        "rank_by_value": (
            "Rank by chance times value",
            "A 10% chance of 9,000 then comes before a 50% chance of 1,000. "
            "Say which column is the value under Data → Attributes.",
        ),
        "rest_hours": (
            "Hours between calls",
            "After a call, {a_noun} stays off the list this long, unless a callback was agreed.",
        ),
        "conversions_given_up": (
            "Share of sales that you can afford to miss",
            "0.02 sets aside the least likely {plural}, up to the point where 2% of "
            "conversions would be among them. At most 0.5.",
        ),
        "horizon_days": (
            "Days to look ahead",
            "The model predicts whether {a_noun} will convert within this many days of arriving. "
            "A change applies from the next training.",
        ),
    }
