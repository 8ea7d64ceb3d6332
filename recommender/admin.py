from typing import Any

from django.contrib import admin
from django.db.models import ForeignKey
from django.forms import ModelChoiceField
from django.http import HttpRequest

from accounts.admin import AuditedAdmin
from accounts.models import Role, people_with
from recommender.job import shipments
from recommender.models import Carrier, Member, ShipmentSettings
from scoring.registry.admin import SettingsAdmin


@admin.register(ShipmentSettings)
class ShipmentSettingsAdmin(SettingsAdmin):
    job = shipments


@admin.register(Member)
class MemberAdmin(AuditedAdmin):
    """For a sign-in that an admin has made, and not an invitation."""

    fields = ["user", "carrier"]
    list_display = ["user", "carrier"]
    list_select_related = ["user", "carrier"]
    search_fields = ["user__username", "carrier__reference", "carrier__name"]
    ordering = ["user__username"]

    def formfield_for_foreignkey(
        self,
        db_field: ForeignKey,
        request: HttpRequest,
        **kwargs: Any,
    ) -> ModelChoiceField | None:
        choices = {
            "user": people_with(Role.CARRIER),
            "carrier": Carrier.objects.order_by("name", "reference"),
        }
        return super().formfield_for_foreignkey(
            db_field,
            request,
            queryset=choices[db_field.name],
            **kwargs,
        )

    def has_delete_permission(self, request: HttpRequest, obj: Member | None = None) -> bool:
        """The person is deactivated instead."""
        return False
