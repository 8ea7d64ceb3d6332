from django import forms
from django.db.models import BigIntegerField

ACTIONS = ["retry", "give_up", "resume", "discard", "dismiss_files"]


class SettleForm(forms.Form):
    action = forms.ChoiceField(choices=[(action, action) for action in ACTIONS])
    up_to = forms.IntegerField(required=False, min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    """The last message or file that the page showed. Any that have failed since stay."""
