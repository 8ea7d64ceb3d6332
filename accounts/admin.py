import json
from typing import Any

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import Model
from django.http import HttpRequest

from accounts import audit
from accounts.access import SignedInRequest
from accounts.forms import PersonCreationForm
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

    def save_model(self, request: SignedInRequest, obj: User, form: Any, change: bool) -> None:  # type: ignore[override]
        super().save_model(request, obj, form, change)
        action = "Changed a person" if change else "Added a person"
        audit.record(request.user, action, obj.username, role=obj.role, active=obj.is_active)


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
