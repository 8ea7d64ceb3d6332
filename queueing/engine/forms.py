from datetime import datetime
from typing import Any

from django import forms
from django.core import signing
from django.db.models import BigIntegerField
from django.utils import timezone

from intake.times import FIRST_YEAR
from queueing.engine.models import Move

SEEN_SALT = "what the board showed"


def key_field(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(required=required, min_value=1, max_value=BigIntegerField.MAX_BIGINT)


class BoardForm(forms.Form):
    """The board's address. A value that makes no sense is left out, and the board still shows."""

    tab = forms.CharField(required=False)
    q = forms.CharField(required=False, max_length=200)
    view = forms.CharField(required=False)
    at = forms.DateTimeField(required=False)
    item = key_field(required=False)

    def clean_at(self) -> datetime | None:
        at: datetime | None = self.cleaned_data["at"]
        if at and not (at.year > FIRST_YEAR and at <= timezone.now()):
            raise forms.ValidationError(f"Pick a moment in the past, and after {FIRST_YEAR}.")
        return at


class MoveForm(forms.Form):
    item = key_field()
    neighbour = key_field(required=False)
    side = forms.ChoiceField(choices=Move.Side.choices, required=False)
    rank = forms.IntegerField(required=False, min_value=1)
    seen = forms.CharField()

    def clean_seen(self) -> Any:
        """The server signed what it showed, so the record of it can be trusted as training data."""
        try:
            return signing.loads(self.cleaned_data["seen"], salt=SEEN_SALT)
        except signing.BadSignature as error:
            raise forms.ValidationError("This page is out of date. Reload it and try again.") from error

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.errors and not (data["rank"] or (data["neighbour"] and data["side"])):
            raise forms.ValidationError("Say where it should go.")


class UndoForm(forms.Form):
    move = key_field()
