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
    lede = "Your country and units, and what carriers see."
    parts = {
        "What carriers see": ["shown_attributes", "min_match"],
        "Country and units": ["country", "distance_unit", "weight_unit", "currency"],
        "Model": ["retrain_nightly"],
    }
    words = {
        **SettingsAdmin.words,
        "shown_attributes": (
            "Extra columns that carriers see",
            "Put commas between them. Your other columns stay private.",
        ),
        "min_match": (
            "Lowest match to list, in percent",
            "Carriers see weaker matches only if they ask. "
            "Above 10, a new carrier starts with an empty list.",
        ),
        "country": (
            "Country",
            "Two letters, such as US or IT. Towns and ZIP codes are found on the map only in the "
            "US. Blank means the US if you use miles.",
        ),
        "distance_unit": ("Distances are in", "Changing this does not convert your data."),
        "weight_unit": ("Weights are in", "Blank means lb with miles, and kg with kilometres."),
        "currency": ("Currency sign", "Blank means $ with miles, and none with kilometres."),
    }


@admin.register(Member)
class MemberAdmin(AuditedAdmin):
    """For a sign-in that an admin has made, and not an invitation."""

    job_name = shipments.name
    icon = "truck"
    place = 3
    heading = "Carrier sign-ins"
    noun = "sign-in"
    lede = "Which carrier each outside person signs in for."
    when_empty = "Dispatchers invite carriers from the Carriers page. They then appear here."
    words = {
        "user": ("Person", "Add them under People first, with the Carrier role."),
        "carrier": ("Signs in for", ""),
    }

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
