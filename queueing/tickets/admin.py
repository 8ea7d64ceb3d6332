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
