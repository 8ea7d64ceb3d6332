"""Forms that save only what the person changed, however long their page has been open.

Each field carries the value that the page showed. A field that the person left alone takes the
value that is stored now. One that they and somebody else have both changed is an error, which keeps
their typing and names the other value.
"""

from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.utils.functional import cached_property
from django.utils.safestring import SafeString
from django.utils.text import normalize_newlines


def clash(theirs: str, yours: str) -> str:
    return (
        f"While this page was open, somebody else changed this to {theirs}. Yours is {yours}. "
        "Nothing was saved. Save again to keep yours."
    )


class MergingField(forms.BoundField):
    @property
    def stored(self) -> object:
        """For a new record, this is whatever its page was filled in with."""
        if cast(Merging, self.form).adds_a_record and self.html_initial_name in self.form.data:
            return self.shown
        return self.field.prepare_value(self.initial)

    @property
    def shown(self) -> object:
        """A request that doesn't say what its page showed is taken to have seen what is stored."""
        if self.html_initial_name not in self.form.data:
            return self.stored
        widget = self.field.hidden_widget()
        return widget.value_from_datadict(self.form.data, self.form.files, self.html_initial_name)

    @property
    def typed(self) -> object:
        return super().data

    @cached_property
    def is_edited(self) -> bool:
        return self._was_on_the_page() and self._differ(self.shown, self.typed)

    @property
    def data(self) -> object:
        return self.typed if self.is_edited else self.stored

    @property
    def is_outdated(self) -> bool:
        return self._differ(self.stored, self.shown)

    @property
    def clashes(self) -> bool:
        return self.is_edited and self.is_outdated and self._differ(self.stored, self.typed)

    def in_words(self, value: object) -> str:
        if isinstance(self.field, forms.BooleanField):
            return "ticked" if self.field.to_python(value) else "not ticked"
        labels = {str(key): str(label) for key, label in getattr(self.field, "choices", ())}
        parts = value if isinstance(value, list) else [value]
        words = [labels.get(str(part), _plain(part)) for part in parts if part not in (None, "")]
        return f"“{' '.join(words)}”" if words else "blank"

    def as_hidden(self, attrs: dict[str, str | bool] | None = None, **kwargs: Any) -> SafeString:
        """A form that comes back has shown the stored values, so saving it again overrides them."""
        if not kwargs.get("only_initial"):
            return super().as_hidden(attrs, **kwargs)
        widget = self.field.hidden_widget()
        return widget.render(self.html_initial_name, self.stored, renderer=self.form.renderer)

    def _was_on_the_page(self) -> bool:
        posted = self.form.data
        if self.html_name in posted or self.html_initial_name in posted:
            return True
        return not any(name.startswith("initial-") for name in posted)

    def _has_changed(self) -> bool:
        return self.is_edited and self._differ(self.stored, self.typed)

    def _differ(self, one: object, other: object) -> bool:
        try:
            return self._comparable(one) != self._comparable(other)
        except ValidationError:
            return True

    def _comparable(self, value: object) -> object:
        if isinstance(value, str):
            # Browsers post every line end as CRLF.
            value = normalize_newlines(value)
        if isinstance(self.field, forms.SplitDateTimeField):
            parts = value if isinstance(value, list) else self.field.widget.decompress(value)
            return self.field.clean(parts)
        value = self.field.to_python(value)
        if isinstance(value, list):
            return sorted(value) or None
        return None if value in self.field.empty_values else value


class Merging(forms.BaseForm):
    """Give it what is stored now as `initial`. `changed_data` names what saving would alter."""

    adds_a_record = False

    def __getitem__(self, name: str) -> forms.BoundField:
        # Settled here, because subclasses and formsets add fields after the form is made.
        field = self.fields.get(name)
        if field and not field.disabled and not field.widget.is_hidden:
            field.show_hidden_initial = True
            field.bound_field_class = MergingField
        return super().__getitem__(name)

    @property
    def edited(self) -> list[MergingField]:
        return [field for field in self if isinstance(field, MergingField) and field.is_edited]

    @property
    def is_outdated(self) -> bool:
        """Whether somebody has changed any of its values since the page was opened."""
        return any(field.is_outdated for field in self if isinstance(field, MergingField))

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    def full_clean(self) -> None:
        super().full_clean()
        if not self.is_bound:
            return
        for field in self.edited:
            if field.clashes:
                theirs = field.in_words(field.stored)
                yours = field.in_words(field.typed)
                self.add_error(field.name, clash(theirs, yours))


class MergingForm(Merging, forms.ModelForm):
    pass


class MergingRows(forms.BaseModelFormSet):
    """Leaves out the rows that somebody has deleted since the page was opened."""

    @cached_property
    def forms(self) -> list[MergingForm]:
        posted = super().forms
        of_stored_rows = posted[: self.initial_form_count()]
        self._deleted_meanwhile = [form for form in of_stored_rows if form.instance._state.adding]
        return [form for form in posted if form not in self._deleted_meanwhile]

    @property
    def initial_forms(self) -> list[MergingForm]:
        return [form for form in self.forms if not form.instance._state.adding]

    @property
    def extra_forms(self) -> list[MergingForm]:
        return [form for form in self.forms if form.instance._state.adding]

    def clean(self) -> None:
        super().clean()
        for form in self._deleted_meanwhile:
            # Once a page has come back without the row, nothing more is posted for it.
            if form.add_prefix("id") not in self.data:
                continue
            edited = [field for field in form.edited if field.name != "DELETE"]
            typed = ", ".join(f"{field.label} {field.in_words(field.typed)}" for field in edited)
            if typed:
                raise ValidationError(
                    "While this page was open, somebody deleted the row in which you entered "
                    f"{typed}. "
                    "Nothing was saved. Save again to keep your other changes.",
                )


def _plain(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
