from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm
from django.db.models import BigIntegerField

from accounts.models import User
from recommender.models import Carrier, ShipmentSettings
from recommender.shipments.columns import PREFERENCES
from recommender.shipments.forms import ValuesForm


class PreferencesForm(ValuesForm):
    class Meta:
        model = Carrier
        fields = PREFERENCES
        labels = {"home": "Home base", "destinations": "Preferred destinations"}
        help_texts = {
            "equipment": "With commas between them, such as: Dry van, Reefer",
            "home": "A town, such as: Reno, NV",
            "radius": "How far from home a pickup may be.",
            "destinations": "Towns or states, with semicolons between them, such as: Boise, ID; UT",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["radius"].label = f"Pickup radius, {ShipmentSettings.current().distance_unit}"

    def clean(self) -> None:
        self.insist_on_one_place("home")


class NoticesSeenForm(forms.Form):
    up_to = forms.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    """The last that the page showed. Any that have come since stay."""


class JoinForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]
        labels = {"name": "Your name"}
        help_texts = {"name": "", "username": ""}
