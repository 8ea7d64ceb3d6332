"""All of a job's attributes in one form."""

from dataclasses import dataclass

from django import forms
from django.http import QueryDict

from accounts import audit
from accounts.merging import Merging
from accounts.models import User
from intake import attributes
from intake.catalogue.choices import MODEL_USES, ROLES
from intake.kinds import kinds
from intake.models import Attribute
from intake.parsing.roles import FOR_PEOPLE, ONE_EACH
from intake.storing import revisions


@dataclass(frozen=True)
class AttributeRow:
    name: str
    examples: list[str]
    role: forms.BoundField | None
    known: forms.BoundField
    is_only_for_people: bool


class AttributesForm(Merging, forms.Form):
    def __init__(self, job: str, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.job = job
        kind = next(kind for kind in kinds.values() if kind.catalogue == job)
        self.takes_roles = kind.takes_roles
        self._columns = kind.catalogued
        stored = {attribute.name: attribute for attribute in Attribute.objects.filter(job=job)}
        self._attributes = {str(found.pk): found for found in stored.values()}
        for name in self._columns:
            # It has a row only once something has been said of it.
            column = stored.get(name) or Attribute(job=job, name=name)
            self._attributes.pop(str(column.pk), None)
            self._attributes[name] = column

        for key, attribute in self._attributes.items():
            name = attribute.name
            self._add_choice(f"known_{key}", f"Use of {name} in models", MODEL_USES)
            self.initial[f"known_{key}"] = attribute.known
            if self.takes_roles and name not in self._columns:
                self._add_choice(f"role_{key}", f"Role of {name}", ROLES)
                self.initial[f"role_{key}"] = attribute.role

    def rows(self) -> list[AttributeRow]:
        examples = attributes.examples(self.job)
        rows = []
        for key, attribute in self._attributes.items():
            role = self[f"role_{key}"] if f"role_{key}" in self.fields else None
            is_kept_out = attribute.role in FOR_PEOPLE and not attribute.known
            some = examples.get(attribute.name, [])
            rows.append(AttributeRow(attribute.name, some, role, self[f"known_{key}"], is_kept_out))
        return rows

    def clean(self) -> None:
        given: dict[str, str] = {}
        for key, attribute in self._attributes.items():
            role = self.cleaned_data.get(f"role_{key}")
            if role not in ONE_EACH or f"role_{key}" not in self.changed_data:
                continue
            if role in given:
                self.add_error(f"role_{key}", f"{given[role]} is the {role} too. Choose one.")
            given[role] = attribute.name

    def save(self, actor: User) -> None:
        changes = self.changes
        roles = {}
        with revisions.writing(attributes.job_of(self.job)):
            for key, attribute in self._attributes.items():
                changed = {}
                for part in ("role", "known"):
                    if f"{part}_{key}" in changes:
                        before = getattr(attribute, part)
                        changed[part] = {"from": before, "to": changes[f"{part}_{key}"]}
                if "known" in changed:
                    attributes.say_when_known(self.job, attribute.name, changed["known"]["to"])
                if "role" in changed:
                    roles[attribute.name] = changed["role"]["to"]
                if changed:
                    audit.record(actor, f"Changed an attribute of {self.job}", attribute, **changed)
            attributes.give_roles(self.job, roles)

    def _add_choice(self, key: str, label: str, choices: list[tuple[str, str]]) -> None:
        widget = forms.Select({"aria-label": label})
        self.fields[key] = forms.ChoiceField(
            label=label, required=False, choices=choices, widget=widget
        )
