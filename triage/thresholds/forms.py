from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from accounts.merging import MergingForm
from triage.ml.optimiser import Cuts
from triage.models import LEAST_AUDIT_SHARE, TriageSettings


class Percent(forms.FloatField):
    """Typed as a percentage, and cleaned to a share."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=100, **options)

    def clean(self, value: object) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 4)


def as_typed(value: float | None, times: int = 1) -> str:
    return "" if value is None else f"{times * value:.10g}"


class TuningForm(MergingForm):
    """It is never saved: its instance carries the terms to `tuning`."""

    max_checked = Percent(label="Check at most", required=False, help_text="Blank for no limit.")
    audit_share = Percent(
        label="Random audits", help_text="Of the items that would skip the bench."
    )
    by_hand = forms.BooleanField(label="Set the thresholds by hand", required=False)
    low = Percent(label="Recycle below", required=False)
    high = Percent(label="Sell from", required=False)

    class Meta:
        model = TriageSettings
        fields = ["bad_sold", "good_recycled", "check", "max_checked", "audit_share"]
        labels = {
            "bad_sold": "Selling a bad item",
            "good_recycled": "Recycling a good item",
            "check": "Checking an item",
        }
        help_texts = {"bad_sold": "", "check": "Optional if you set a limit below."}

    def clean_audit_share(self) -> float:
        share = self.cleaned_data["audit_share"]
        if 0 < share < LEAST_AUDIT_SHARE:
            raise ValidationError(f"Enter 0, or at least {100 * LEAST_AUDIT_SHARE:g}.")
        return share

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("by_hand") and not {"low", "high"} & self.errors.keys():
            if given["low"] is None or given["high"] is None:
                raise ValidationError("Enter both thresholds.")
            if given["low"] > given["high"]:
                raise ValidationError(
                    "The threshold for recycling cannot be above the one for selling.",
                )

    @property
    def cuts(self) -> Cuts | None:
        if not self.cleaned_data["by_hand"]:
            return None
        return Cuts(self.cleaned_data["low"], self.cleaned_data["high"])
