from django import forms

from intake import limits
from triage.models import Decision

LARGEST_KEY = 2**63 - 1


class ItemKeysField(forms.TypedMultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return value.isdecimal() and len(value) < len(str(LARGEST_KEY))


class ReleaseForm(forms.Form):
    decision = forms.ChoiceField(choices=[(Decision.SELL, "Sell"), (Decision.RECYCLE, "Recycle")])
    items = ItemKeysField(coerce=int, required=False)
    everything = forms.BooleanField(required=False)
    thresholds = forms.IntegerField(min_value=0, max_value=LARGEST_KEY)
    revision = forms.IntegerField(min_value=0, max_value=LARGEST_KEY)


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=limits.NAME_LENGTH)
