from django import forms

from intake import limits
from triage.items.forms import LARGEST_KEY
from triage.models import Outcome


class BenchForm(forms.Form):
    act = forms.ChoiceField(
        choices=[(act, act) for act in ("next", "scan", "skip", "undo")],
        required=False,
    )
    item = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_KEY)
    reference = forms.CharField(label="The id", required=False, max_length=limits.NAME_LENGTH)
    verdict = forms.RegexField(
        rf"^({Outcome.GOOD}|{Outcome.BAD}(:.+)?)$",
        required=False,
        max_length=len("bad:") + limits.NAME_LENGTH,
    )
