"""The admin pages for one queue's rules. A job registers a proxy of Rule with a subclass of RuleAdmin."""

from typing import Any

import numpy as np
from django import forms
from django.contrib import admin
from django.db import models, transaction
from django.http import HttpRequest

from accounts.access import SignedInRequest
from intake.selectors import attribute_names
from queueing.engine import selectors, services
from queueing.engine.models import Condition, Rule
from queueing.engine.queue import Queue


class ConditionInline(admin.TabularInline):
    model = Condition
    verbose_name_plural = "Only where all of these hold. Separate alternative values with commas"
    queue: Queue

    def get_extra(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1

    def formfield_for_dbfield(self, db_field: models.Field, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name != "attribute":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        names = [*attribute_names(self.queue.name), *self.queue.schema.changing_text]
        return forms.ChoiceField(choices=[("", "Choose an attribute"), *((name, name) for name in names)])


class RuleAdmin(admin.ModelAdmin):
    queue: Queue

    fields = ["name", "weight", "signal", "enabled"]
    inlines = [ConditionInline]
    list_display = ["name", "weight", "enabled", "measured_by", "applies_to", "in_effect_now"]
    list_editable = ["weight", "enabled"]
    change_list_template = "queueing/engine/rule_list.html"

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Rule]:
        return super().get_queryset(request).filter(queue=self.queue.name).prefetch_related("conditions")

    def get_inline_instances(self, request: HttpRequest, obj: Rule | None = None) -> list[Any]:
        inline = ConditionInline(self.model, self.admin_site)
        inline.queue = self.queue
        return [inline]

    def formfield_for_dbfield(self, db_field: models.Field, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name != "signal":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        return forms.ChoiceField(
            label="Measured by",
            required=False,
            choices=[
                ("", "Nothing: always the full weight"),
                *((key, s.title) for key, s in self.queue.signals.items()),
            ],
            help_text="A live signal runs from 0 to 1, and the rule adds that share of its weight.",
        )

    @admin.display
    def measured_by(self, rule: Rule) -> str:
        return self.queue.signals[rule.signal].meaning if rule.signal else "The full weight"

    @admin.display
    def applies_to(self, rule: Rule) -> str:
        return " and ".join(map(str, rule.conditions.all())) or f"Every {self.queue.noun}"

    @admin.display
    def in_effect_now(self, rule: Rule) -> str:
        """Shows at a glance when a misspelt value matches nothing."""
        if not rule.enabled:
            return "Off"
        ranking = selectors.live(self.queue).rankings[self.queue.tabs[0].key]
        points = selectors.term_of(self.queue, rule).points(ranking.state, ranking.attributes)
        return f"{np.count_nonzero(points):,} of {len(points):,}"

    def save_model(self, request: HttpRequest, obj: Rule, form: Any, change: bool) -> None:
        form.rule_before = services.describe(Rule.objects.get(pk=obj.pk)) if change else None
        obj.queue = self.queue.name
        obj.save()

    def save_related(self, request: SignedInRequest, form: Any, formsets: Any, change: bool) -> None:  # type: ignore[override]
        super().save_related(request, form, formsets, change)
        after = services.describe(Rule.objects.get(pk=form.instance.pk))
        services.record_rule_change(self.queue, request.user, form.rule_before, after)

    def delete_model(self, request: SignedInRequest, obj: Rule) -> None:  # type: ignore[override]
        services.record_rule_change(self.queue, request.user, services.describe(obj), None)
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: SignedInRequest, queryset: models.QuerySet[Rule]) -> None:  # type: ignore[override]
        for rule in queryset:
            self.delete_model(request, rule)
