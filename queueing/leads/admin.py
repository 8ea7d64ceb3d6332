from django.contrib import admin

from queueing.engine.rules.admin import RuleAdmin
from queueing.leads.models import LeadRule, LeadSettings
from queueing.leads.queue import leads
from scoring.registry.admin import SettingsAdmin


@admin.register(LeadRule)
class LeadRuleAdmin(RuleAdmin):
    queue = leads


@admin.register(LeadSettings)
class LeadSettingsAdmin(SettingsAdmin):
    job = leads
