import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from accounts.merging import Merging
from core.spelling import plain_name
from intake import limits, selectors
from intake.files.reading import TOO_LARGE
from intake.kinds import kinds
from intake.models import Attribute, Import, Source
from intake.parsing.mapping import Mapping, StatusRule
from intake.storing.delivery import Choices

IGNORE = "ignore"
USES = [
    (Attribute.Known.UNSAID, "Attribute"),
    (Attribute.Known.AFTERWARDS, "Filled in afterwards"),
    (Attribute.Known.AT_THE_START, "Known at the start"),
    (IGNORE, "Don't load it"),
]
AS_THE_FILE_SHOWS = ("", "As the file shows")


class UploadForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text=f"CSV, TSV or xlsx, plain or gzipped, up to {limits.FILE_MEGABYTES} MB.",
        widget=forms.FileInput(
            {
                "accept": ".csv,.tsv,.txt,.xlsx,.gz",
                "data-most-bytes": limits.FILE_MEGABYTES * limits.MEGABYTE,
                "data-too-large": TOO_LARGE,
            }
        ),
    )
    kind = forms.ChoiceField(label="It holds", choices=lambda: [(kind.name, kind.title) for kind in kinds.values()])
    source = forms.ModelChoiceField(
        selectors.saved_mappings(), required=False, label="Mapping", empty_label="Recognise or guess it"
    )
    saved_at = forms.FloatField(required=False, min_value=0, widget=forms.HiddenInput)

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > limits.FILE_MEGABYTES * limits.MEGABYTE:
            raise forms.ValidationError(TOO_LARGE)
        return self.cleaned_data["file"]

    def clean_saved_at(self) -> datetime:
        return datetime.fromtimestamp(min(self.cleaned_data["saved_at"] or time.time(), time.time()), UTC)

    def clean(self) -> None:
        if (source := self.cleaned_data.get("source")) and source.kind != self.cleaned_data.get("kind"):
            self.add_error("source", f"That mapping is for {kinds[source.kind].title.lower()}.")


class MappingForm(Merging, forms.Form):
    """Everything that can be said about one file. It starts from what the file was last checked with."""

    name = forms.CharField(
        label="Save this mapping as",
        max_length=Source.NAME_LENGTH,
        help_text="Keep one name for all the files from one system: each is compared with the last under that name.",
    )
    missing = forms.CharField(
        label="Words that mean “missing”",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="One on each line, such as N/A.",
    )
    lists = forms.ChoiceField(
        label="The file lists",
        required=False,
        choices=[
            ("", "Ask me if it matters"),
            ("everything", "Finished ones too, or only some rows"),
            ("open", "All that are open, and no others"),
        ],
    )
    dates = forms.ChoiceField(
        label="04/03/2025 means",
        required=False,
        choices=[AS_THE_FILE_SHOWS, ("dmy", "4 March (day first)"), ("mdy", "3 April (month first)")],
    )
    decimal = forms.ChoiceField(
        label="1,234 means",
        required=False,
        choices=[AS_THE_FILE_SHOWS, ("point", "1234 (decimal point)"), ("comma", "A little over 1 (decimal comma)")],
    )
    sheet = forms.CharField(required=False, max_length=200, widget=forms.HiddenInput)
    taken_at = forms.DateTimeField(
        label="The export was taken",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
        help_text="Leave it blank to go by the times in the file.",
    )
    correct = forms.BooleanField(
        label="Treat differences as corrections",
        required=False,
        help_text="They replace what was known at the start, and are not dated. Use it after a misread file.",
    )
    confirm_absences = forms.BooleanField(label="Yes, they have really left", required=False)
    skip_bad_rows = forms.BooleanField(label="Skip the refused rows, and load the rest", required=False)

    def __init__(self, file: Import, data: Any = None) -> None:
        self.file, self.kind = file, kinds[file.kind]
        self._mapping, self._choices = Mapping.from_json(file.mapping or {}), Choices(**file.choices)
        self._columns: list[dict[str, Any]] = file.report.get("columns", [])
        self._names = {plain_name(column["name"]): column["name"] for column in self._columns}
        initial = self._mapping.to_json() | file.choices | {"name": file.mapping_name}
        initial["missing"] = "\n".join(self._mapping.missing)
        initial["taken_at"] = self._choices.taken_at and datetime.fromtimestamp(self._choices.taken_at, UTC)
        super().__init__(data, initial=initial, label_suffix="")
        self.fields["name"].required = bool(self._columns)
        self._said = {
            plain_name(name): known for name, known in selectors.attributes_known(self.kind.catalogue).items()
        }
        self.question: dict[str, Any] = file.report.get("question", {})
        if self.question.get("option") == "sheet":
            sheets = [(sheet, sheet) for sheet in self.question["answers"]]
            self.fields["sheet"] = forms.ChoiceField(label="Read the sheet", choices=sheets)
        if self._columns:
            self._add_column_fields()

    @property
    def asked(self) -> forms.BoundField | None:
        """The field that answers the check's question."""
        option = self.question.get("option", "").replace("-", "_")
        return self[option] if option in self.fields else None

    @property
    def own_columns(self) -> list[dict[str, Any]]:
        examples = {column["name"]: column["examples"] for column in self._columns}
        fields = {column: self[f"field_{column.name}"] for column in self.kind.columns}
        return [
            {"column": c, "field": field, "examples": examples.get(field.value(), [])} for c, field in fields.items()
        ]

    @property
    def other_columns(self) -> list[dict[str, Any]]:
        taken = {own["field"].value() for own in self.own_columns}
        leaks = {plain_name(name): evidence for name, evidence in self.file.report.get("leaks", {}).items()}
        return [
            column | {"field": self[f"use_{place}"], "leak": leaks.get(plain_name(column["name"]))}
            for place, column in enumerate(self._columns)
            if column["name"] not in taken
        ]

    @property
    def unseen_uses(self) -> list[forms.BoundField]:
        """Those of the mapped columns, which come back into view if they are unmapped."""
        seen = {other["name"] for other in self.other_columns}
        return [self[f"use_{place}"] for place, column in enumerate(self._columns) if column["name"] not in seen]

    @property
    def statuses(self) -> list[list[forms.BoundField]]:
        return [[self[f"{part}_{row}"] for part in ("when", "is", "sets")] for row in self._status_rows]

    @property
    def was_checked_as_it_is(self) -> bool:
        """Only what has been previewed may be loaded."""
        return set(self.changed_data) <= {"skip_bad_rows"} and not self.is_outdated

    def clean_taken_at(self) -> datetime | None:
        if (taken_at := self.cleaned_data["taken_at"]) and taken_at > timezone.now():
            raise forms.ValidationError("That is in the future.")
        return taken_at

    def clean(self) -> None:
        for row in self._status_rows:
            if self.cleaned_data.get(f"is_{row}") and not self.cleaned_data.get(f"when_{row}"):
                self.add_error(f"when_{row}", "Choose the column.")

    def mapping(self) -> Mapping:
        data = self.cleaned_data
        mapping = replace(
            self._mapping,
            missing=[word.strip() for word in data["missing"].splitlines() if word.strip()],
            sheet=data["sheet"],
            dates=data["dates"] or None,
            decimal=data["decimal"] or None,
            lists=data["lists"] or None,
        )
        if not self._columns:
            return mapping
        # "None" is worth saving only against a column that has the field's own name.
        fields = {name: column for name in self.kind.names if (column := data[f"field_{name}"]) or name in self._names}
        # What a saved mapping says about columns that this file lacks is kept for the files that have them.
        absent = {name: column for name, column in mapping.fields.items() if self._is_kept_absent(column)}
        return replace(
            mapping,
            fields=fields | {name: column for name, column in absent.items() if not fields.get(name)},
            ignored=[name for name, use in self._uses().items() if use == IGNORE]
            + list(filter(self._is_kept_absent, mapping.ignored)),
            statuses=[
                StatusRule(data[f"when_{row}"], data[f"is_{row}"], data[f"sets_{row}"])
                for row in self._status_rows
                if data[f"is_{row}"]
            ]
            + [status for status in mapping.statuses if self._is_kept_absent(status.column)],
        )

    def choices(self) -> Choices:
        data = self.cleaned_data
        return Choices(
            # Skipping is a decision about rows that have been seen, so it doesn't outlast a change.
            skip_bad_rows=data["skip_bad_rows"] and self.was_checked_as_it_is,
            correct=data["correct"],
            confirm_absences=data["confirm_absences"],
            taken_at=data["taken_at"] and data["taken_at"].timestamp(),
            known={
                name: use
                for name, use in self._uses().items()
                if use != IGNORE and (use or plain_name(name) in self._said)
            },
        )

    def _uses(self) -> dict[str, str]:
        mapped = {self.cleaned_data.get(f"field_{name}") for name in self.kind.names}
        uses = {column["name"]: self.cleaned_data[f"use_{place}"] for place, column in enumerate(self._columns)}
        return {name: use for name, use in uses.items() if name not in mapped}

    def _is_kept_absent(self, column: str) -> bool:
        return bool(column) and plain_name(column) not in self._names and "tally" in self.file.report

    @property
    def _status_rows(self) -> range:
        """One for each status so far, and a spare."""
        return range(sum(name.startswith("when_") for name in self.fields))

    def _add_column_fields(self) -> None:
        def choice(name: str, label: str, choices: list[Any], initial: str) -> None:
            widget = forms.Select({"aria-label": label})
            self.fields[name] = forms.ChoiceField(required=False, choices=choices, initial=initial, widget=widget)

        columns = [(name, name) for name in self._names.values()]
        for name in self.kind.names:
            chosen = self._names.get(plain_name(self._mapping.fields.get(name, name)), "")
            choice(f"field_{name}", f"Column for {name}", [("", "Not in this file"), *columns], chosen)

        uses = {
            plain_name(status.column): Attribute.Known.AFTERWARDS.value
            for status in self._mapping.statuses
            if not self.kind.rows_are_dated
        }
        uses |= self._said | {plain_name(name): known for name, known in self._choices.known.items()}
        uses |= {plain_name(name): IGNORE for name in self._mapping.ignored}
        for place, (plain, name) in enumerate(self._names.items()):
            choice(f"use_{place}", f"Use of {name}", USES, uses.get(plain, ""))

        settable = [(c.name, c.name.removesuffix("_at")) for c in self.kind.columns if c.status_hints is not None]
        statuses = [status for status in self._mapping.statuses if plain_name(status.column) in self._names]
        if settable:
            spare = (
                StatusRule(statuses[-1].column, "", statuses[-1].sets)
                if statuses
                else StatusRule("", "", self.kind.usual_status)
            )
            for row, status in enumerate([*statuses, spare]):
                column = self._names.get(plain_name(status.column), "")
                choice(f"when_{row}", f"Status {row + 1}: column", [("", "Choose a column"), *columns], column)
                widget = forms.TextInput({"aria-label": f"Status {row + 1}: value"})
                self.fields[f"is_{row}"] = forms.CharField(required=False, initial=status.value, widget=widget)
                choice(f"sets_{row}", f"Status {row + 1}: meaning", settable, status.sets)
