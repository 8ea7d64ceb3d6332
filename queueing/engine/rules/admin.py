"""The admin pages for one queue's rules.

A job registers a proxy of Rule with a subclass of RuleAdmin.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import InlineModelAdmin
from django.core.paginator import Paginator
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import date
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.timezone import localtime
from django.views.decorators.http import require_POST

from accounts.admin import MergingAdmin
from accounts.merging import MergingForm, MergingRows
from core.refusal import Refusal
from intake.selectors import attribute_names
from queueing.engine import selectors
from queueing.engine.models import Condition, Edition, Rule, RuleData
from queueing.engine.queue import Queue, queues
from queueing.engine.rules import rulebook, what_if

EDITIONS_PER_PAGE = 50


class Conditions(MergingRows, forms.BaseInlineFormSet):
    @property
    def kept(self) -> list[list[str]]:
        """Those that the rule would have after saving, with any that a colleague has added."""
        filled = [form for form in self if form.cleaned_data]
        typed = [form.instance for form in filled if not form.cleaned_data["DELETE"]]
        shown = [form.instance for form in self.initial_forms]
        unseen = [condition for condition in self.get_queryset() if condition not in shown]
        return [condition.as_data() for condition in typed + unseen]

    def clean(self) -> None:
        super().clean()
        if not self.instance.excludes or any(self.errors):
            return
        if not self.kept:
            raise forms.ValidationError(
                "With no condition, this would leave everything out of training."
            )
        changing = {name for queue in queues().values() for name in queue.changing_measures}
        for name, *_ in self.kept:
            if name in changing:
                raise forms.ValidationError(
                    f"Training goes by what was known at the start, so it cannot test {name}."
                )


class ConditionInline(admin.TabularInline):
    form = MergingForm
    formset = Conditions
    model = Condition
    template = "queueing/engine/rules/_conditions.html"
    queue: Queue

    def get_extra(self, request: HttpRequest, obj: Rule | None = None, **kwargs: Any) -> int:
        return 0 if obj else 1

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name != "attribute":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        queue = self.queue
        names = [*attribute_names(queue.name), *queue.schema.text_names, *queue.measures]
        choices = [(name, name) for name in names]
        return forms.ChoiceField(choices=[("", "Choose a column"), *choices])


class RuleAdmin(MergingAdmin):
    queue: Queue

    icon = "sliders-horizontal"
    place = 1
    heading = entry_title = "Rules"
    noun = "rule"
    lede = "What puts {a_noun} at the top of the board, and how much each thing counts."
    when_empty = "Add a rule, or go back to earlier ones under History."
    when_deleted = "You can bring it back later, under History."
    words = {
        "name": ("Name", "Staff see it as a reason on the board, such as “Hard format”."),
        "weight": (
            "Weight",
            "The points that it adds. Use a minus sign to move {plural} down. "
            "Try 10 for a nudge, or 70 to put them near the top.",
        ),
        "signal": (
            "Depends on",
            "Add the whole weight, or a part of it that grows with something else.",
        ),
        "enabled": ("Enabled", "Switch a rule off to keep it without using it."),
        "excludes": (
            "Leave these {plural} out of training",
            "For unusual work that the model should not learn from. "
            "It needs a condition, and the weight can be 0.",
        ),
    }

    fields = ["name", "weight", "signal", "enabled", "excludes"]
    inlines = [ConditionInline]
    list_display = ["rule", "in_effect_now", "weight", "enabled"]
    list_display_links = None
    sortable_by = ()
    list_editable = ["weight", "enabled"]
    change_list_template = "queueing/engine/rules/rule_list.html"
    change_form_template = "queueing/engine/rules/rule_form.html"

    @property
    def job_name(self) -> str:
        return self.queue.name

    def worded(self, text: str) -> str:
        return self.queue.worded(text)

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Rule]:
        rules = super().get_queryset(request).filter(queue=self.queue.name)
        return rules.prefetch_related("conditions")

    def get_inline_instances(
        self, request: HttpRequest, obj: Rule | None = None
    ) -> list[InlineModelAdmin]:
        inline = ConditionInline(self.model, self.admin_site)
        inline.queue = self.queue
        return [inline]

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name != "signal":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        signals = [(key, signal.title) for key, signal in self.queue.signals.items()]
        choices = [("", "Nothing: always the whole weight"), *signals]
        return forms.ChoiceField(required=False, choices=choices)

    @admin.display
    def rule(self, rule: Rule) -> str:
        page = f"admin:{self.opts.app_label}_{self.opts.model_name}_change"
        address = reverse(page, args=[rule.pk])
        link = format_html('<a href="{}">{}</a>', address, rule.name)
        return format_html("{} <small>{}</small>", link, self._meaning_of(rule))

    def _meaning_of(self, rule: Rule) -> str:
        sentences = []
        if rule.signal:
            sentences.append(self.queue.signals[rule.signal].meaning.removesuffix("."))
        conditions = " and ".join(map(str, rule.conditions.all()))
        if conditions:
            sentences.append(f"Only where {conditions}")
        if rule.excludes:
            sentences.append("Left out of training")
        return ". ".join(sentences or [f"Every {self.queue.noun} gets the whole weight"]) + "."

    @admin.display(description="Affects now")
    def in_effect_now(self, rule: Rule) -> str:
        """Shows at a glance when a misspelt value matches nothing."""
        if not rule.enabled:
            return "Off"
        ranking = self.queue.live.recent().main
        [term] = self.queue.terms([rule.as_data()])
        points = ranking.column(lambda items: term.points(items.state, items.attributes))
        return f"{np.count_nonzero(points):,} of {len(points):,}"

    def save_model(
        self, request: HttpRequest, obj: Rule, form: forms.ModelForm, change: bool
    ) -> None:
        obj.queue = self.queue.name
        obj.save()

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}"
        for_admins = self.admin_site.admin_view
        return [
            path("preview/", for_admins(require_POST(self.preview_view)), name=f"{name}_preview"),
            path("editions/", for_admins(self.editions_view), name=f"{name}_editions"),
            *super().get_urls(),
        ]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """A rule is deleted from its own page, which knows the edition that the admin saw."""
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        return self._as_one_edition(request, partial(super().changelist_view, request))

    def changeform_view(
        self,
        request: Any,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        view = partial(super().changeform_view, request, object_id, form_url)
        return self._as_one_edition(request, view)

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        if request.method == "GET" and "edition" not in request.GET:
            return redirect(f"{request.path}?edition={rulebook.latest(self.queue).pk}")
        view = partial(super().delete_view, request, object_id)
        try:
            seen = request.GET.get("edition", "")
            return self._as_one_edition(request, view, seen, only=object_id)
        except rulebook.OutOfDate as refusal:
            messages.error(request, str(refusal))
            return redirect(request.path)

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_editions")

    def preview_view(self, request: HttpRequest) -> HttpResponse:
        """What the rules would do as they have been typed on the list, or on one rule's page."""
        is_the_list = "form-TOTAL_FORMS" in request.POST
        proposed = self._typed_in_list(request) if is_the_list else self._typed_for_one(request)
        preview = None if proposed is None else what_if.preview(self.queue, proposed)
        context = {"queue": self.queue, "preview": preview}
        return render(request, "queueing/engine/rules/_preview.html", context)

    def editions_view(self, request: Any) -> HttpResponse:
        editions = Edition.objects.filter(queue=self.queue.name).select_related("actor")
        if request.method == "POST":
            wanted = request.POST.get("restore", "")
            edition = get_object_or_404(editions, pk=wanted if wanted.isdecimal() else 0)
            reason = f"Went back to {date(localtime(edition.at), 'j M Y, H:i')}"
            try:
                seen = request.POST.get("edition", "")
                rulebook.adopt(self.queue, request.user, edition.rules, seen, reason)
                messages.success(request, f"{reason}.")
            except Refusal as refusal:
                messages.error(request, str(refusal))
            return redirect(request.path)
        context = {
            "opts": self.opts,
            "page": Paginator(editions, EDITIONS_PER_PAGE).get_page(request.GET.get("page")),
            "edition": rulebook.latest(self.queue).pk,
        }
        return render(request, "queueing/engine/rules/rule_editions.html", context)

    def _as_one_edition(
        self,
        request: Any,
        view: Callable[..., HttpResponse],
        seen: str | None = None,
        only: str | None = None,
    ) -> HttpResponse:
        context = {"queue": self.queue}
        if request.method != "POST":
            return view(extra_context=context)
        with rulebook.changing(self.queue, request.user, seen, only=only):
            return view(extra_context=context)

    def _typed_in_list(self, request: HttpRequest) -> rulebook.Rules | None:
        formset = self.get_changelist_formset(request)
        typed = formset(request.POST, queryset=self.get_queryset(request))
        if not typed.is_valid():
            return None
        changed = {form.instance.pk: form.instance.as_data() for form in typed if form.instance.pk}
        return [changed.get(rule["id"], rule) for rule in selectors.rules(self.queue)]

    def _typed_for_one(self, request: HttpRequest) -> rulebook.Rules | None:
        rule = self.get_object(request, request.POST.get("original", "")) or self.model()
        form = self.get_form(request, rule)(request.POST, instance=rule)
        [inline] = self.get_inline_instances(request)
        conditions = inline.get_formset(request, rule)(request.POST, instance=rule)
        if not (form.is_valid() and conditions.is_valid()):
            return None
        typed = cast(RuleData, {"id": rule.pk, **form.cleaned_data})
        typed["conditions"] = cast(Conditions, conditions).kept
        present = selectors.rules(self.queue)
        if rule.pk is None:
            return [*present, typed]
        return [typed if other["id"] == rule.pk else other for other in present]
