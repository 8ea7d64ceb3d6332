"""Posting and changing a load."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from django import forms
from django.utils import timezone

from accounts.merging import MergingForm
from intake.forms import in_this_era
from recommender.matching import places
from recommender.models import Shipment, ShipmentSettings

SECTIONS = {
    "Where and when": ["origin", "destination", "pickup_at", "distance"],
    "The freight": ["equipment", "length", "mode", "weight"],
    "The offer": ["rate", "shipper", "expires_at", "reference"],
}


class ValuesForm(MergingForm):
    """Checks values for a service, which does the saving."""

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> object:
        value = super().get_initial_for_field(field, field_name)
        if isinstance(value, datetime):
            # The widget has no seconds, and dropping them is no change.
            return value.replace(second=0)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def insist_on_one_place(self, name: str) -> None:
        in_the_us = ShipmentSettings.current().is_in_the_us
        found = places.towns_in(self.cleaned_data.get(name, ""), in_the_us)
        if len(found) > 1 and name in self.changed_data:
            self.add_error(name, f"This names both {found[0]} and {found[1]}. Give one place.")


class LoadForm(ValuesForm):
    class Meta:
        model = Shipment
        fields = list(chain.from_iterable(SECTIONS.values()))
        widgets = dict.fromkeys(
            ["pickup_at", "expires_at"],
            forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        )
        help_texts = {
            "origin": "Such as: Reno, NV",
            "equipment": "Such as: Dry van",
            "length": "",
            "mode": "Such as: Full load",
            "expires_at": "If blank, until the pickup. With no pickup, for seven days.",
            "distance": "By road. If blank, a straight line is used. A new route clears it.",
            "reference": "If blank, one is made for you.",
        }
        labels = {"length": "Trailer length", "expires_at": "On offer until"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        settings = ShipmentSettings.current()
        self.fields["weight"].label = f"Weight, {settings.weight_sign}"
        self.fields["distance"].label = f"Distance, {settings.distance_unit}"
        self.fields["reference"].required = False
        for name in ("pickup_at", "expires_at"):
            field = self.fields[name]
            field.validators.append(in_this_era)
            field.label = f"{field.label}, {timezone.get_current_timezone_name()} time"
        if self.instance.pk:
            del self.fields["reference"]

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in SECTIONS.items():
            yield title, [self[name] for name in names if name in self.fields]

    def clean(self) -> None:
        for end in ("origin", "destination"):
            if end in self.cleaned_data and not self.cleaned_data[end].strip(", "):
                self.add_error(end, "Enter a town or a ZIP code.")
            self.insist_on_one_place(end)
