from datetime import datetime
from typing import Any, Self

from django import forms

from queueing.engine.board.forms import within_reach


class ReplayForm(forms.Form):
    at = forms.DateTimeField(
        label="First day to replay",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="The model learns from the days before. Leave it blank for your latest months.",
    )
    days = forms.IntegerField(
        label="Days to replay",
        required=False,
        min_value=1,
        max_value=3650,
        help_text="Leave it blank for up to 180.",
    )
    effort = forms.FloatField(
        label="Effort, in percent",
        min_value=0.01,
        max_value=100,
        help_text="At 5, a team that gets 200 a day gives 10 of them extra attention.",
    )

    def clean_at(self) -> datetime | None:
        return within_reach(self.cleaned_data["at"])

    @classmethod
    def as_last_asked(cls, asked: dict[str, Any]) -> Self:
        day = (asked.get("at") or "").partition("T")[0]
        percent = round(100 * asked["effort"], 4)
        return cls(initial={"at": day, "days": asked.get("days"), "effort": percent})

    def asked(self) -> dict[str, Any]:
        at = self.cleaned_data["at"]
        return {
            "at": at.isoformat() if at else None,
            "days": self.cleaned_data["days"],
            "effort": self.cleaned_data["effort"] / 100,
        }
