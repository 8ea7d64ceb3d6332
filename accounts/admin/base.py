from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db import connection, models
from django.db.models import Model
from django.forms import BaseModelFormSet, ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.text import capfirst

from accounts import audit
from accounts.access import signed_in
from accounts.admin_site import Group
from accounts.merging import MergingForm, MergingRows


def chip(words: str, tone: str = "") -> str:
    return format_html('<span class="chip {}">{}</span>', tone, words)


class PlainNumberInput(forms.NumberInput):
    def format_value(self, value: Any) -> str | None:
        """40, where Django writes 40.0."""
        shown = super().format_value(value)
        return shown and shown.removesuffix(".0")


class PlainAdmin(admin.ModelAdmin):
    """Says what its pages are for, in the product's words. templates/admin draws them."""

    group = Group.JOBS
    icon = "settings-2"
    place = 2
    """Within its group, in the list of settings."""
    lede = ""
    """A sentence, for that list and for the head of its own page."""
    when_empty = ""
    when_deleted = "This cannot be undone."
    words: Mapping[str, tuple[str, str]] = {}
    """Fields' labels and help. They pass through `worded`."""
    entry_title = ""
    """What it is called under its job."""

    empty_value_display = "–"
    show_facets = admin.ShowFacets.NEVER

    @property
    def is_listed(self) -> bool:
        return True

    @property
    def job_name(self) -> str:
        """If it belongs to one job, it is listed under that job, and hidden with it."""
        return ""

    @property
    def heading(self) -> str:
        return capfirst(str(self.opts.verbose_name_plural))

    @property
    def noun(self) -> str:
        return str(self.opts.verbose_name)

    @property
    def summary(self) -> str:
        return self.worded(self.lede)

    def worded(self, text: str) -> str:
        """A job's pages put its own nouns in."""
        return text

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form: Any = super().get_form(request, obj, change=change, **kwargs)
        for name in self.words.keys() & form.base_fields.keys():
            field = form.base_fields[name]
            field.label, field.help_text = map(self.worded, self.words[name])
        return form

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            # Its icons open other records in pop-up windows.
            field.widget = field.widget.widget
        if isinstance(field, forms.FloatField):
            field.widget = PlainNumberInput(field.widget.attrs)
        return field

    def message_user(
        self, request: HttpRequest, message: Any, level: Any = messages.INFO, *args: Any, **kw: Any
    ) -> None:
        """Django's own words for a success name the table, such as "order rule"."""
        if level == messages.SUCCESS:
            is_a_deletion = request.POST.get("post") == "yes"
            message = "Deleted." if is_a_deletion else "Saved."
        super().message_user(request, message, level, *args, **kw)

    def _get_obj_does_not_exist_redirect(self, request: HttpRequest, *args: Any) -> HttpResponse:
        messages.warning(request, f"That {self.noun} no longer exists.")
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        return redirect("admin:accounts_auditentry_changelist")


class ReadOnlyAdmin(PlainAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class MergingAdmin(PlainAdmin):
    """Every admin page that edits is one, so that no page left open undoes a colleague's work."""

    form: type[ModelForm] = MergingForm

    def get_object(
        self,
        request: HttpRequest,
        object_id: str,
        from_field: str | None = None,
    ) -> Any:
        found = super().get_object(request, object_id, from_field)
        if found and request.method == "POST" and connection.in_atomic_block:
            # Two who save at the same moment take turns, so that the second merges with the first.
            locked = self.model._base_manager.select_for_update(no_key=True)
            found.refresh_from_db(from_queryset=locked)
        return found

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form: Any = super().get_form(request, obj, change=change, **kwargs)
        form.adds_a_record = obj is None
        return form

    def get_changelist_form(self, request: HttpRequest, **kwargs: Any) -> type[ModelForm]:
        return super().get_changelist_form(request, form=MergingForm, **kwargs)

    def get_changelist_formset(self, request: HttpRequest, **kwargs: Any) -> type[BaseModelFormSet]:
        return super().get_changelist_formset(request, formset=MergingRows, **kwargs)

    def changelist_view(
        self,
        request: HttpRequest,
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        table = getattr(response, "context_data", {}).get("cl")
        if table and table.formset and table.formset.is_bound:
            # Django pairs rows and forms by position, and rows may have come or gone meanwhile.
            table.result_list = [form.instance for form in table.formset]
        return response


class AuditedAdmin(MergingAdmin):
    unlogged: tuple[str, ...] = ()
    """Fields whose values are secret."""

    def save_model(self, request: HttpRequest, obj: Model, form: ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        changes = {}
        for name in form.changed_data:
            changes[name] = "…" if name in self.unlogged else str(form.cleaned_data[name])
        if changes:
            verb = "Changed" if change else "Added"
            audit.record(signed_in(request), f"{verb}: {self.opts.verbose_name}", obj, **changes)
