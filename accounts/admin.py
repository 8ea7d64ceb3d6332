import json
from typing import Any

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import Model
from django.http import HttpRequest

from accounts import audit
from accounts.forms import PasswordResetForm, PersonCreationForm
from accounts.models import AuditEntry, User

admin.site.unregister(Group)
admin.site.register(AccessAttempt, AccessAttemptAdmin)


class ReadOnlyAdmin(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


@admin.register(User)
class PersonAdmin(UserAdmin):
    add_form = PersonCreationForm
    change_password_form = PasswordResetForm
    add_fieldsets = [(None, {"fields": ["username", "name", "role", "password1", "password2"]})]
    fieldsets = [(None, {"fields": ["username", "name", "role", "is_active", "password", "last_login"]})]
    list_display = ["username", "name", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username", "name"]
    filter_horizontal = []

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # Admins can't demote themselves, so one always remains.
        return ["last_login", "role", "is_active"] if obj == request.user else ["last_login"]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """People are deactivated instead, so that moves and the audit log keep their names."""
        return False

    # Django calls these two for every change, a new password included.

    def log_addition(self, request: Any, obj: User, message: Any) -> LogEntry:
        audit.record(request.user, "Added a person", obj.username, role=obj.role, active=obj.is_active)
        return super().log_addition(request, obj, message)

    def log_change(self, request: Any, obj: User, message: Any) -> LogEntry:
        entry = super().log_change(request, obj, message)
        details = {"role": obj.role, "active": obj.is_active, "change": entry.get_change_message()}
        audit.record(request.user, "Changed a person", obj.username, **details)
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
        return "; ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in entry.details.items())
