from django.contrib import admin

from queueing.engine.admin import RuleAdmin
from queueing.orders.models import OrderRule, OrderSettings
from queueing.orders.queue import orders
from scoring.registry.admin import SettingsAdmin


@admin.register(OrderRule)
class OrderRuleAdmin(RuleAdmin):
    queue = orders


@admin.register(OrderSettings)
class OrderSettingsAdmin(SettingsAdmin):
    job = orders
    fields = ["notice_hours", "move_hours", "row_attributes", "retrain_nightly"]
