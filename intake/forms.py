"""Times that people type into forms and addresses, held to the same years as those in files."""

from datetime import date

from django import forms

from intake.parsing.times import FIRST_YEAR, LAST_YEAR


def in_this_era(when: date) -> None:
    if not FIRST_YEAR <= when.year <= LAST_YEAR:
        raise forms.ValidationError(f"The year must be from {FIRST_YEAR} to {LAST_YEAR}.")


class SinceForm(forms.Form):
    since = forms.DateTimeField(
        required=False,
        validators=[in_this_era],
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )
