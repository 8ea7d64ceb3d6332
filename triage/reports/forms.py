from django import forms


class DefectsForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Verdicts from",
        choices=[
            (30, "The last 30 days"),
            (7, "The last 7 days"),
            (90, "The last 90 days"),
            (0, "Any time"),
        ],
        coerce=int,
        required=False,
        empty_value=None,
    )
    reason = forms.CharField(required=False, widget=forms.Select)
    attribute = forms.CharField(required=False, widget=forms.Select)
