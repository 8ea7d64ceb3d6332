from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.admin.utils import flatten
from django.db.models import Model
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.access import signed_in
from accounts.admin import MergingAdmin
from scoring.registry import configuration
from scoring.registry.jobs import Job
from scoring.registry.models import Settings


class SettingsAdmin(MergingAdmin):
    """The admin page of a job's one row of settings."""

    job: Job
    parts: Mapping[str, Sequence[str]] = {}
    """The fields under each heading. Any others come last."""

    change_form_template = "admin/settings_form.html"
    entry_title = "Settings"
    words: Mapping[str, tuple[str, str]] = {
        "retrain_nightly": (
            "Train a new model every night",
            "It replaces the current model only if it passes the checks on recent days.",
        ),
    }

    @property
    def job_name(self) -> str:
        return self.job.name

    @property
    def heading(self) -> str:
        return f"{self.job.title}: settings"

    def get_fieldsets(self, request: HttpRequest, obj: Settings | None = None) -> Any:
        names = flatten(self.get_fields(request, obj))
        placed = {name for part in self.parts.values() for name in part}
        parts = {**self.parts, "Other": [name for name in names if name not in placed]}
        fieldsets = []
        for heading, part in parts.items():
            fields = [name for name in part if name in names]
            if fields:
                fieldsets.append((heading, {"fields": fields}))
        return fieldsets

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Settings | None = None) -> bool:
        return False

    def get_object(
        self,
        request: HttpRequest,
        object_id: str,
        from_field: str | None = None,
    ) -> Settings:
        if request.method == "POST":
            return configuration.locked(self.job)
        return self.job.settings_model.current()

    def changelist_view(
        self,
        request: HttpRequest,
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", 1)

    def response_post_save_change(self, request: HttpRequest, obj: Model) -> Any:
        return redirect(request.path)

    def save_model(self, request: HttpRequest, obj: Model, form: ModelForm, change: bool) -> None:
        configuration.save(self.job, form, signed_in(request))
