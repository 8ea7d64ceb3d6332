"""The filters on a carrier's list of loads."""

from datetime import datetime, time
from typing import Any

import numpy as np
from django import forms
from django.utils import timezone

from intake import limits
from intake.forms import in_this_era
from recommender.carriers.cards import Start
from recommender.carriers.listing import Listing
from recommender.matching.filters import Area, Filters
from recommender.models import LARGEST


def day_field(label: str, help_text: str = "") -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(
        label=label,
        help_text=help_text,
        required=False,
        widget=widget,
        input_formats=["%Y-%m-%d"],
        validators=[in_this_era],
    )


def amount_field(label: str, most: float = LARGEST) -> forms.FloatField:
    widget = forms.NumberInput({"inputmode": "decimal"})
    return forms.FloatField(label=label, required=False, min_value=0, max_value=most, widget=widget)


def place_field(label: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": "Town, state or ZIP", "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=limits.NAME_LENGTH, widget=widget)


class FilterForm(forms.Form):
    origin = place_field("From")
    radius = amount_field("Within")
    destination = place_field("To")
    destination_radius = amount_field("Within")
    equipment = forms.CharField(required=False, max_length=limits.NAME_LENGTH, widget=forms.Select)
    max_weight = amount_field("Most weight")
    pickup_from = day_field("Pickup from")
    pickup_until = day_field("Pickup until")
    min_match = amount_field("Least match, %", most=100)

    def __init__(self, asked: Any, listing: Listing) -> None:
        super().__init__(asked)
        self.listing, settings = listing, listing.settings
        chosen = [asked["equipment"]] if asked.get("equipment") else []
        names = dict.fromkeys([*listing.equipment_on_offer, *chosen])
        self.fields["equipment"].widget.choices = [("", "Any"), *((name, name) for name in names)]
        self.fields["max_weight"].label = f"Most weight, {settings.weight_sign}"
        self.fields["min_match"].widget.attrs["placeholder"] = f"{settings.min_match:g}"
        for name, end in (("radius", "origin"), ("destination_radius", "destination")):
            self.fields[name].label = f"Within, {settings.distance_unit}"
            self.fields[name].widget.attrs["aria-label"] = f"Within, {settings.distance_unit} of the {end}"

    def clean(self) -> None:
        asked = self.cleaned_data
        if asked.get("radius") and not asked.get("origin") and "origin" not in self.errors:
            asked["origin"] = self.listing.carrier.home
        for end, radius in (("origin", "radius"), ("destination", "destination_radius")):
            asked[f"{end}_area"] = self._area(end, asked.get(end, ""), asked.get(radius))
        if asked.get("pickup_from") and asked.get("pickup_until") and asked["pickup_from"] > asked["pickup_until"]:
            self.add_error("pickup_until", "This is before the first day.")

    def _area(self, end: str, text: str, radius: float | None) -> Area | None:
        if not text:
            if radius:
                self.add_error(end, "Give a place to measure from.")
            return None
        area = self.listing.area(text, radius)
        is_named = area.place.key in self.listing.index.vocabulary.places_named
        if radius and np.isnan(area.point).any():
            if not is_named:
                self.add_error(end, f"“{text}” was not found on the map. Write it as in: Reno, NV")
            elif self.listing.index.is_ambiguous(area.place):
                self.add_error(end, f"Several places are named “{text}”. Add its state or region, as in: Reno, NV")
        return area

    @property
    def filters(self) -> Filters:
        asked = self.cleaned_data
        days = {"pickup_from": time.min, "pickup_until": time.max}
        return Filters(
            equipment=tuple(filter(None, [asked["equipment"]])),
            most_weight=np.inf if asked["max_weight"] is None else asked["max_weight"],
            origin=asked["origin_area"],
            destination=asked["destination_area"],
            least_match=self.listing.settings.min_match if asked["min_match"] is None else asked["min_match"],
            **{
                name: timezone.make_aware(datetime.combine(asked[name], clock)).timestamp()
                for name, clock in days.items()
                if asked[name]
            },
        )

    @property
    def start(self) -> Start | None:
        """Whoever looks for loads from somewhere has a truck there."""
        area = self.cleaned_data["origin_area"]
        return area and Start("".join(area.place.parts[:1]), area.point)

    def chips(self) -> list[tuple[str, str]]:
        """Each filter in words, with the query string that lifts it."""
        asked, settings, found = self.cleaned_data, self.listing.settings, {}
        for word, end, radius in (("From", "origin", "radius"), ("To", "destination", "destination_radius")):
            if area := asked[f"{end}_area"]:
                reach = f" + {asked[radius]:,g} {settings.distance_unit}" if asked[radius] else ""
                found[end, radius] = f"{word} {area.place}{'' if np.isnan(area.point).any() else reach}"
        wordings = {
            "equipment": "{}",
            "max_weight": "Up to {:,.10g} {unit}",
            "pickup_from": "From {0.day} {0:%b}",
            "pickup_until": "Until {0.day} {0:%b}",
            "min_match": "At least {:g}%",
        }
        for name, wording in wordings.items():
            if asked[name] not in (None, ""):
                found[name, name] = wording.format(asked[name], unit=settings.weight_sign)
        return [(words, self._without(*names)) for names, words in found.items()]

    def _without(self, *names: str) -> str:
        rest: Any = self.data.copy()  # type: ignore[attr-defined]
        for name in [name for name in rest if name in names or name not in self.fields or not rest[name]]:
            del rest[name]
        return f"?{rest.urlencode()}"
