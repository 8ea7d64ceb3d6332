from django import forms
from django.db.models import BigIntegerField


class SettleForm(forms.Form):
    action = forms.ChoiceField(
        choices=[(own, own) for own in ("retry", "give_up", "resume", "discard", "dismiss_files")]
    )
    up_to = forms.IntegerField(required=False, min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    """The last message or file that the page showed. Any that have failed since stay."""
