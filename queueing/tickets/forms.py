from django import forms
from django.http import QueryDict

from queueing.tickets.models import TRADE_OFFS

PERCENT = 100


class TradeOffForm(forms.Form):
    by = forms.ChoiceField(
        label="What matters most",
        required=False,
        choices=[
            ("", "A balance of alerts and misses"),
            ("min_precision", "At least this % of alerts are right"),
            ("min_recall", "At least this % of escalations are caught"),
            ("daily_capacity", "At most this many new alerts a day"),
        ],
    )
    value = forms.FloatField(
        label="Number",
        required=False,
        min_value=0.1,
        max_value=100_000,
        help_text="A balance needs none.",
    )

    def __init__(self, data: QueryDict | None, saved: tuple[str, float] | None) -> None:
        initial = {}
        if saved:
            by, value = saved
            initial = {"by": by, "value": round(value * _scale(by), 4)}
        super().__init__(data, initial=initial, label_suffix="")

    def clean(self) -> None:
        by = self.cleaned_data.get("by")
        value = self.cleaned_data.get("value")
        if self.errors or not by:
            return
        if value is None:
            self.add_error("value", "Enter a number.")
        elif _scale(by) == PERCENT and value > PERCENT:
            self.add_error("value", "Enter at most 100.")

    def wish(self) -> tuple[str, float] | None:
        by = self.cleaned_data["by"]
        if not by:
            return None
        return by, round(self.cleaned_data["value"] / _scale(by), 6)

    def as_settings(self) -> dict[str, str]:
        settings = dict.fromkeys(TRADE_OFFS, "")
        wish = self.wish()
        if wish:
            by, value = wish
            settings[by] = str(value)
        return settings


def _scale(by: str) -> int:
    return PERCENT if by.startswith("min_") else 1
