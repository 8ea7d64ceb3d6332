"""A file's mapping as a form. What a person leaves alone stays exactly as it is stored."""

from dataclasses import dataclass, replace
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.http import QueryDict

from accounts.merging import Merging
from core.spelling import plain_name
from intake import selectors
from intake.catalogue.choices import MODEL_USES, ROLES
from intake.files import encodings
from intake.imports import options
from intake.imports.preview import ColumnPreview
from intake.kinds import Column, kinds
from intake.models import Attribute, Import, Source
from intake.parsing import joining
from intake.parsing.mapping import Mapping
from intake.parsing.roles import FOR_PEOPLE, statement_of_no_role
from intake.parsing.statuses import LABELS, StatusRule

Labelled = list[tuple[str, str]]

IGNORE = "ignore"
USES: Labelled = [*MODEL_USES, (IGNORE, "Don't load it at all")]
NUMBER_THE_ROWS = " number the rows"
"""No column's name begins with a space."""
SPARE_STATUSES = 5
SETTINGS = {
    "lists": (
        "The file lists",
        {
            "": "Ask me if it matters",
            "everything": "Finished ones too, or just some",
            "open": "Every open one, and no finished ones",
        },
    ),
    "dates": (
        "04/03/2025 means",
        {"": "As the file shows", "dmy": "4 March (day first)", "mdy": "3 April (month first)"},
    ),
    "decimal": (
        "1,234 means",
        {
            "": "As the file shows",
            "point": "1234 (decimal point)",
            "comma": "A little over 1 (decimal comma)",
        },
    ),
    "midnights": (
        "A deadline at midnight means",
        {"": "As the file shows", "end": "The end of that day", "start": "The start of that day"},
    ),
}


@dataclass(frozen=True)
class MappedColumn:
    """One of the kind's columns, with the choice of the file's columns for it."""

    column: Column
    fields: list[forms.BoundField]
    examples: list[str]


@dataclass(frozen=True)
class OtherColumn:
    """One of the file's other columns, with the choice of its use."""

    name: str
    field: forms.BoundField
    role: forms.BoundField | None
    examples: list[str]
    leak: str | None

    @property
    def is_only_for_people(self) -> bool:
        return self.role is not None and self.role.value() in FOR_PEOPLE and not self.field.value()


def zone_choices() -> Labelled:
    return [(zone, zone) for zone in sorted(available_timezones())]


def encoding_choices() -> Labelled:
    usual = [(name, f"{script} ({name})") for name, script in encodings.USUAL.items()]
    return [(encodings.UTF_8, "Unicode (utf-8)"), *usual]


class MappingForm(Merging, forms.Form):
    name = forms.CharField(
        label="Remember these choices as the mapping",
        max_length=Source.NAME_LENGTH,
        help_text="Use one name for each system, so that each file is compared with its last one.",
    )
    missing = forms.CharField(
        label="Words that mean “missing”",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One on each line, such as N/A.",
    )
    sheet = forms.CharField(
        label="Sheet of a workbook",
        required=False,
        max_length=200,
        help_text="Leave it blank for the one that holds the table.",
    )

    def __init__(self, file: Import, data: QueryDict | None = None) -> None:
        self.file = file
        self.kind = kinds[file.kind]
        self.stored = Mapping.from_json(file.mapping or {})
        self._columns: list[ColumnPreview] = file.report.get("columns", [])
        self._names = {plain_name(column["name"]): column["name"] for column in self._columns}
        self._known = _by_plain_name(selectors.attributes_known(self.kind.catalogue))
        initial = {
            "name": _on_one_line(file.mapping_name),
            "missing": "\n".join(map(_on_one_line, self.stored.missing)),
            "sheet": _on_one_line(self.stored.sheet),
        }
        super().__init__(data, initial=initial, label_suffix="")

        self.fields["name"].required = bool(self._columns)
        self._add_settings()
        if self._columns:
            self._add_column_choices()
            self._add_use_choices()
            self._add_role_choices()
            self._add_status_rows()

    @property
    def summary(self) -> list[tuple[str, str]]:
        """Enough to catch a wrong guess at a glance."""
        parts = {}
        set_by_statuses = {rule.sets for rule in self.stored.statuses}
        if self.stored.numbers_rows:
            parts[self.kind.id_name] = ["the row's number"]
        for name in self.kind.names:
            columns = self._columns_for(name)
            # In a log, a status takes the place of the field's own column.
            is_replaced = self.kind.rows_are_dated and name in set_by_statuses
            if columns and not is_replaced:
                parts[name] = [" + ".join(columns)]
        statuses: dict[tuple[str, str], list[str]] = {}
        for rule in self.stored.statuses:
            statuses.setdefault((rule.sets, rule.column), []).append(rule.value)
        for (name, column), values in statuses.items():
            parts.setdefault(name, []).append(f"{column}: {', '.join(values)}")
        if self.stored.zone:
            parts["zone"] = [self.stored.zone]
        return [(_short(name), " or ".join(said)) for name, said in parts.items()]

    @property
    def mapped_columns(self) -> list[MappedColumn]:
        examples = {column["name"]: column["examples"] for column in self._columns}
        mapped = []
        for column in self.kind.columns:
            fields = [self[key] for key in self._keys_for(column.name)]
            mapped.append(MappedColumn(column, fields, examples.get(fields[0].value(), [])))
        return mapped

    @property
    def other_columns(self) -> list[OtherColumn]:
        """A field that models read, as they do a ticket's assignee, is among them."""
        holders = {column: name for name in self.kind.names for column in self._columns_for(name)}
        leaks = _by_plain_name(self.file.report.get("leaks", {}))
        others = []
        for place, column in enumerate(self._columns):
            name = column["name"]
            if name in holders and holders[name] not in self.kind.catalogued:
                continue
            role = None
            if self.kind.takes_roles and name not in holders:
                role = self[f"role_{place}"]
            leak = leaks.get(plain_name(name))
            others.append(OtherColumn(name, self[f"use_{place}"], role, column["examples"], leak))
        return others

    @property
    def statuses(self) -> list[list[forms.BoundField]]:
        return [[self[key] for key in _status_keys(row)] for row in self._status_rows]

    @property
    def settings(self) -> list[forms.BoundField]:
        names = ["name", "zone", "lists", "dates", "decimal", "midnights", "encoding"]
        if not self.kind.has_open_items:
            names.remove("lists")
        if self.stored.language:
            names.append("language")
        if "accented_line" in self.file.report:
            names.remove("encoding")
        return [self[name] for name in [*names, "sheet", "missing"]]

    def clean(self) -> None:
        for row in self._status_rows:
            if self.cleaned_data.get(f"is_{row}") and not self.cleaned_data.get(f"when_{row}"):
                self.add_error(f"when_{row}", "Choose the column.")

    def mapping_name(self) -> str:
        return self.changes.get("name", self.file.mapping_name)

    def mapping(self) -> Mapping:
        changes = self.changes
        mapping = self.stored
        for name in options.SETTINGS:
            if name in changes:
                mapping = options.with_setting(mapping, name, changes[name])
        if "missing" in changes:
            words = map(str.strip, changes["missing"].splitlines())
            mapping = replace(mapping, missing=list(filter(None, words)))
        if not self._columns:
            return mapping
        for name in self.kind.names:
            if not changes.keys().isdisjoint(self._keys_for(name)):
                mapping = self._with_field(mapping, name)
        mapping = replace(mapping, ignored=self._ignored(), statuses=self._rules())
        return self._with_roles(mapping) if self.kind.takes_roles else mapping

    def known(self, mapping: Mapping) -> dict[str, str]:
        """When each attribute is known, if that has been said, or is now unsaid."""
        mapped = mapping.wanted(set(self.kind.names) - set(self.kind.catalogued))
        known = {}
        for place, (plain, name) in enumerate(self._names.items()):
            use = self.cleaned_data[f"use_{place}"]
            if plain not in mapped and use != IGNORE and (use or plain in self._known):
                known[name] = use
        return known

    def _columns_for(self, name: str) -> list[str]:
        if name == self.kind.id_name and self.stored.numbers_rows:
            return []
        if name in self.stored.fields:
            return list(map(self._as_in_the_file, self.stored.fields[name]))
        is_ignored = name in map(plain_name, self.stored.ignored)
        return [self._names[name]] if name in self._names and not is_ignored else []

    def _as_in_the_file(self, column: str) -> str:
        return self._names.get(plain_name(column), _on_one_line(column))

    def _keys_for(self, name: str) -> list[str]:
        """One for each of its columns, and a spare with which to join another."""
        count = max(len(self._columns_for(name)), 1)
        return [f"field_{name}", *(f"joined_{number}_{name}" for number in range(count))]

    def _with_field(self, mapping: Mapping, name: str) -> Mapping:
        chosen = [self.cleaned_data[key] for key in self._keys_for(name)]
        columns = list(dict.fromkeys(filter(None, chosen)))
        if name == self.kind.id_name:
            mapping = replace(mapping, numbers_rows=NUMBER_THE_ROWS in columns)
        fields = mapping.fields | {name: columns}
        # "None" is worth saving only against a column that has the field's own name.
        if NUMBER_THE_ROWS in columns or not (columns or name in self._names):
            del fields[name]
        return replace(mapping, fields=fields)

    def _with_roles(self, mapping: Mapping) -> Mapping:
        """Columns that are given one role are joined, in the order of the file."""
        chosen = {}
        touched = set()
        ordinary = []
        for place, name in enumerate(self._names.values()):
            key = f"role_{place}"
            chosen[name] = self.cleaned_data[key]
            if key in self.changed_data:
                touched |= {chosen[name], self.fields[key].initial}
                if not chosen[name]:
                    ordinary.append(name)
        # A column that has just been made a field has no role any more.
        fields = mapping.wanted(self.kind.names)
        for role, columns in mapping.roles.items():
            if not fields.isdisjoint(map(plain_name, columns)):
                touched.add(role)
        for role in sorted(touched - {""}):
            columns = [name for name in chosen if chosen[name] == role]
            free = [name for name in columns if plain_name(name) not in fields]
            mapping = mapping.with_role(role, free)
        return replace(mapping, stated=[*mapping.stated, *map(statement_of_no_role, ordinary)])

    def _ignored(self) -> list[str]:
        """What a saved mapping says of a column that this file lacks is kept for other files."""
        ignored = [name for name in self.stored.ignored if plain_name(name) not in self._names]
        for place, name in enumerate(self._names.values()):
            if self.cleaned_data[f"use_{place}"] == IGNORE:
                ignored.append(name)
        return ignored

    def _rules(self) -> list[StatusRule]:
        rules = []
        for row in self._status_rows:
            keys = _status_keys(row)
            rule = StatusRule(*(self.cleaned_data[key] for key in keys))
            if row < len(self.stored.statuses) and f"is_{row}" not in self.changed_data:
                rule = replace(rule, value=self.stored.statuses[row].value)
            if rule.value:
                rules.append(rule)
        return rules

    @property
    def _status_rows(self) -> range:
        return range(sum(name.startswith("when_") for name in self.fields))

    def _add_choice(self, key: str, label: str, choices: Labelled, initial: str) -> None:
        if initial not in dict(choices):
            choices = [*choices, (initial, initial)]
        self.fields[key] = forms.ChoiceField(
            label=label,
            required=False,
            choices=choices,
            initial=initial,
            widget=forms.Select({"aria-label": label}),
        )

    def _add_choice_of_column(self, key: str, label: str, first: Labelled, column: str) -> None:
        choices = [*first, *((name, name) for name in self._names.values())]
        if column not in dict(choices):
            choices.append((column, f"{column} (not in this file)"))
        self._add_choice(key, label, choices, column)

    def _add_settings(self) -> None:
        for name, (label, labels) in SETTINGS.items():
            self._add_choice(name, label, list(labels.items()), getattr(self.stored, name) or "")
        zones = [("", f"The site's ({settings.TIME_ZONE})"), *zone_choices()]
        self._add_choice("zone", "Time zone", zones, self.stored.zone)

        as_shown = [("", "As the file shows")]
        self._add_choice("language", "Language of the months", as_shown, self.stored.language)

        label = "Encoding"
        choices = [*as_shown, *encoding_choices()]
        line = self.file.report.get("accented_line")
        if line:
            label = f"The file is not Unicode. Line {line['number']} should read"
            choices = [(name, f"{text} ({name})") for name, text in line["readings"]]
        self._add_choice("encoding", label, choices, self.stored.encoding)

    def _add_column_choices(self) -> None:
        for name in self.kind.names:
            key, *joined_keys = self._keys_for(name)
            column, *joined = self._columns_for(name) or [""]
            first = [("", "Not in this file")]
            if name == self.kind.id_name and not self.kind.rows_are_dated:
                first.append((NUMBER_THE_ROWS, "None: number the rows"))
                column = NUMBER_THE_ROWS if self.stored.numbers_rows else column
            self._add_choice_of_column(key, f"Column for {name}", first, column)
            for key, column in zip(joined_keys, [*joined, ""], strict=True):
                label = f"Join another column to {name}"
                self._add_choice_of_column(key, label, [("", "+ join")], column)

    def _add_use_choices(self) -> None:
        uses = {}
        if not self.kind.rows_are_dated:
            for rule in self.stored.statuses:
                uses[plain_name(rule.column)] = Attribute.Known.AFTERWARDS.value
        for name in self.kind.catalogued:
            for column in self._columns_for(name) if name in self._known else []:
                self._known[plain_name(column)] = self._known[name]
        uses |= self._known | _by_plain_name(self.file.choices.get("known", {}))
        uses |= {plain_name(name): IGNORE for name in self.stored.ignored}
        for place, (plain, name) in enumerate(self._names.items()):
            self._add_choice(f"use_{place}", f"Use of {name}", USES, uses.get(plain, ""))

    def _add_role_choices(self) -> None:
        """They show what loading would leave, which a saved mapping alone does not settle."""
        if not self.kind.takes_roles:
            return
        checked = self.file.report.get("roles")
        roles = {plain_name(name): role for role, name, _ in checked or []}
        # A ticket's own column for the customer is shown among them, and is no attribute.
        for plain in self.stored.wanted(self.kind.names):
            roles.pop(plain, None)
        for role, columns in self.stored.roles.items():
            is_joined = roles.get(plain_name(joining.name_of(columns))) == role
            if checked is None or is_joined:
                roles |= dict.fromkeys(map(plain_name, columns), role)
        for place, (plain, name) in enumerate(self._names.items()):
            self._add_choice(f"role_{place}", f"Role of {name}", ROLES, roles.get(plain, ""))

    def _add_status_rows(self) -> None:
        names = self.kind.status_names
        if not names:
            return
        meanings = [(name, LABELS.get(name, _short(name).capitalize())) for name in names]
        rules = self.stored.statuses
        last_column = rules[-1].column if rules else ""
        spare = StatusRule(last_column, "", self.kind.usual_status or names[0])
        for row, rule in enumerate([*rules, *[spare] * SPARE_STATUSES]):
            column_key, value_key, meaning_key, date_key = _status_keys(row)
            label = f"Status {row + 1}"
            column = self._as_in_the_file(rule.column)
            self._add_choice_of_column(column_key, f"{label}: column", [("", "Column")], column)
            self.fields[value_key] = forms.CharField(
                label=f"{label}: value",
                required=False,
                initial=_on_one_line(rule.value),
                widget=forms.TextInput({"aria-label": f"{label}: value", "placeholder": "Value"}),
            )
            self._add_choice(meaning_key, f"{label}: meaning", meanings, rule.sets)
            dated_by = self._as_in_the_file(rule.dated_by)
            self._add_choice_of_column(date_key, f"{label}: time", [("", "No column")], dated_by)


def _status_keys(row: int) -> list[str]:
    """In the order of a rule's fields."""
    return [f"when_{row}", f"is_{row}", f"sets_{row}", f"dated_by_{row}"]


def _short(name: str) -> str:
    return name.removesuffix("_at").replace("_", " ")


def _on_one_line(text: str) -> str:
    """A browser drops or rewrites line ends, which would look like a change."""
    return " ".join(text.split())


def _by_plain_name(values: dict[str, str]) -> dict[str, str]:
    return {plain_name(name): value for name, value in values.items()}
