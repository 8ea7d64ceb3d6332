from django.contrib import admin

from queueing.engine.deadlines.admin import ChoosesCalendar
from queueing.engine.rules.admin import RuleAdmin
from queueing.tickets.models import TicketRule, TicketSettings
from queueing.tickets.queue import tickets
from scoring.registry.admin import SettingsAdmin


@admin.register(TicketRule)
class TicketRuleAdmin(RuleAdmin):
    queue = tickets


@admin.register(TicketSettings)
class TicketSettingsAdmin(ChoosesCalendar, SettingsAdmin):
    job = tickets
