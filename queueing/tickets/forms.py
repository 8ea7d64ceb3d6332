from typing import Any

from django import forms

from queueing.tickets.models import TRADE_OFFS

PERCENT = 100


class TradeOffForm(forms.Form):
    by = forms.ChoiceField(
        label="Choose by",
        required=False,
        choices=[
            ("", "The best balance"),
            ("min_precision", "Least precision, in percent"),
            ("min_recall", "Least recall, in percent"),
            ("daily_capacity", "New alerts a day, at most"),
        ],
    )
    value = forms.FloatField(required=False, min_value=0.1, max_value=100_000)

    def __init__(self, data: Any, saved: tuple[str, float] | None) -> None:
        by, value = saved or ("", None)
        super().__init__(data, initial={"by": by, "value": value and round(value * _scale(by), 4)}, label_suffix="")

    def clean(self) -> None:
        by, value = self.cleaned_data.get("by"), self.cleaned_data.get("value")
        if by and not self.errors and (value is None or (_scale(by) == PERCENT and value > PERCENT)):
            self.add_error("value", "Enter a number." if value is None else "Enter at most 100.")

    def wish(self) -> tuple[str, float] | None:
        by = self.cleaned_data["by"]
        return (by, round(self.cleaned_data["value"] / _scale(by), 6)) if by else None

    def as_settings(self) -> dict[str, str]:
        wish = self.wish()
        return dict.fromkeys(TRADE_OFFS, "") | ({wish[0]: str(wish[1])} if wish else {})


def _scale(by: str) -> int:
    return PERCENT if by.startswith("min_") else 1
