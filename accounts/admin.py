import json
from typing import Any, cast

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db import connection
from django.db.models import Model
from django.forms import BaseModelFormSet, ModelForm
from django.http import HttpRequest, HttpResponse

from accounts import audit
from accounts.access import signed_in
from accounts.forms import ApiKeyForm, PasswordResetForm, PersonCreationForm, PersonForm
from accounts.merging import MergingForm, MergingRows
from accounts.models import ApiKey, AuditEntry, User

admin.site.unregister(Group)
admin.site.register(AccessAttempt, AccessAttemptAdmin)


class ReadOnlyAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class MergingAdmin(admin.ModelAdmin):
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


@admin.register(ApiKey)
class ApiKeyAdmin(AuditedAdmin):
    form = ApiKeyForm
    fields = ["name", "owner", "jobs", "abilities", "expiry_date", "revoked"]
    list_display = ["name", "prefix", "owner", "allowed_to", "expiry_date", "revoked"]
    list_filter = ["revoked"]

    def save_model(self, request: HttpRequest, obj: Model, form: ModelForm, change: bool) -> None:
        if not change:
            key = ApiKey.objects.assign_key(cast(ApiKey, obj))
            messages.warning(request, f"Copy this key now, because it cannot be shown again: {key}")
        super().save_model(request, obj, form, change)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"owner": request.user}

    def has_change_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return not (obj and obj.revoked)

    def has_delete_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        """Keys are revoked instead, so that what they sent keeps its source."""
        return False

    @admin.display
    def allowed_to(self, key: ApiKey) -> str:
        return f"{', '.join(key.abilities).capitalize()}: {', '.join(key.jobs)}"


@admin.register(User)
class PersonAdmin(MergingAdmin, UserAdmin):
    form = PersonForm
    add_form = PersonCreationForm
    change_password_form = PasswordResetForm
    about = ["username", "name", "email", "roles", "assignee"]
    add_fieldsets = [(None, {"fields": [*about, "password1", "password2"]})]
    fieldsets = [(None, {"fields": [*about, "is_active", "password", "last_login"]})]
    list_display = ["username", "name", "role_titles", "is_active", "last_login"]
    list_filter = ["is_active"]
    search_fields = ["username", "name"]
    filter_horizontal = []

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["last_login"]

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        form.is_own = obj == request.user
        return form

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """People are deactivated instead, so that moves and the audit log keep their names."""
        return False

    # Django calls these two for every change, a new password included.

    def log_addition(self, request: HttpRequest, obj: User, message: object) -> LogEntry:
        audit.record(
            signed_in(request),
            "Added a person",
            obj.username,
            roles=obj.roles,
            active=obj.is_active,
        )
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: User, message: object) -> LogEntry:
        entry = super().log_change(request, obj, message)
        change = entry.get_change_message()
        details = {"roles": obj.roles, "active": obj.is_active, "change": change}
        audit.record(signed_in(request), "Changed a person", obj.username, **details)
        return entry


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    fields = ["at", "who", "action", "subject", "what"]
    list_display = ["at", "who", "action", "subject", "what"]
    list_filter = ["action"]
    list_select_related = ["actor"]
    search_fields = ["subject", "actor__username", "actor__name"]

    @admin.display
    def who(self, entry: AuditEntry) -> str:
        return str(entry.actor or "Command or schedule")

    @admin.display(description="Details")
    def what(self, entry: AuditEntry) -> str:
        details = []
        for key, value in entry.details.items():
            details.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
        return "; ".join(details)
