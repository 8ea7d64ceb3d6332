from typing import Any

from django import forms

from intake.imports.forms import UploadForm
from scoring.builder.building import Options
from scoring.builder.models import Upload

TWO_VALUES = 2


class FileForm(forms.Form):
    file = UploadForm.base_fields["file"]
    clean_file = UploadForm.clean_file


class OptionsForm(forms.Form):
    target = forms.ChoiceField(label="Outcome", help_text="The column to predict.")
    positive = forms.CharField(
        label="The value that counts as yes",
        required=False,
        max_length=200,
        empty_value=None,
        help_text="Leave it blank for yes, true or 1, or else for the rarer of two values.",
    )
    date = forms.TypedChoiceField(
        label="Test on",
        required=False,
        empty_value=None,
        help_text="If the table has a date, use it: a model is used on later rows than it learnt from.",
    )
    ignore = forms.MultipleChoiceField(required=False)
    keep = forms.MultipleChoiceField(required=False, widget=forms.MultipleHiddenInput)
    max_vif = forms.FloatField(
        label="Highest VIF",
        min_value=1,
        initial=Options.max_vif,
        help_text="A variable that the others explain more than this allows is removed.",
    )
    max_p = forms.FloatField(
        label="Highest p-value",
        min_value=1e-300,
        max_value=1,
        initial=Options.max_p,
        error_messages={"min_value": "It must be above 0."},
        widget=forms.NumberInput({"step": "any"}),
        help_text="A variable that is less significant is removed. With 1, all stay.",
    )
    missing = forms.CharField(
        label="More words that mean “blank”",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="One on each line, such as Select or -999. NA, N/A, NULL, ? and - do already.",
    )

    def __init__(self, upload: Upload, data: Any, earlier: dict[str, Any]) -> None:
        super().__init__(data, initial=earlier | {"missing": "\n".join(earlier.get("missing", []))})
        self._columns = upload.columns
        names = [(own["name"], own["name"]) for own in upload.columns]
        likely = [(own["name"], own["name"]) for own in upload.columns if own["values"] == TWO_VALUES]
        dated = [own["name"] for own in upload.columns if own["holds_dates"]]
        choices: dict[str, list[Any]] = {
            "target": [
                ("", "Choose a column"),
                ("With two values", likely),
                ("Others", [pair for pair in names if pair not in likely]),
            ],
            "date": [
                ("", "Rows drawn by lot"),
                ("The latest rows by a date", [(name, f"The latest by {name}") for name in dated]),
                ("Or by a number, such as a year", [(n, f"The latest by {n}") for n, _ in names if n not in dated]),
            ],
            "ignore": names,
            "keep": names,
        }
        for name, own in choices.items():
            self.fields[name].choices = [choice for choice in own if choice[1]]  # type: ignore[attr-defined]

    @property
    def columns(self) -> list[dict[str, Any]]:
        ignored = self["ignore"].value() or []
        return [own | {"is_ignored": own["name"] in ignored} for own in self._columns]

    def clean_missing(self) -> list[str]:
        return [word for line in self.cleaned_data["missing"].splitlines() if (word := line.strip())]

    def clean(self) -> None:
        target, values = self.cleaned_data.get("target"), {own["name"]: own["values"] for own in self._columns}
        if target and target == self.cleaned_data.get("date"):
            self.add_error("date", "That is the outcome.")
        said_more = self.cleaned_data.get("positive") or self.cleaned_data.get("missing")
        if target and values[target] not in range(TWO_VALUES + 1) and not said_more:
            self.add_error("positive", f"{target} has more than two values, so name the one that counts as yes.")

    def options(self) -> Options:
        return Options(**self.cleaned_data)
