from datetime import datetime
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.core import signing
from django.db.models import BigIntegerField
from django.http import QueryDict
from django.utils import timezone

from intake.parsing.times import FIRST_YEAR, LAST_YEAR
from queueing.engine.actions.staff import staff_of
from queueing.engine.board.holding import COLLEAGUE, MINE, UNASSIGNED
from queueing.engine.models import Move
from queueing.engine.queue import Queue

SEEN_SALT = "what the board showed"
WHO = rf"^({MINE}|{UNASSIGNED}|{COLLEAGUE}.+)$"
MOST_DAYS = 366
MOST_HOURS = 24 * MOST_DAYS


def key_field(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(required=required, min_value=1, max_value=BigIntegerField.MAX_BIGINT)


def within_reach(at: datetime | None) -> datetime | None:
    if at and not (FIRST_YEAR < at.year <= LAST_YEAR and at <= timezone.now()):
        raise forms.ValidationError(f"Pick a moment in the past, and after {FIRST_YEAR}.")
    return at


class BoardForm(forms.Form):
    """The board's address. A value that makes no sense is left out, and the board still shows."""

    tab = forms.CharField(required=False)
    q = forms.CharField(required=False, max_length=200)
    who = forms.RegexField(WHO, required=False, max_length=200)
    view = forms.CharField(required=False)
    at = forms.DateTimeField(required=False)
    item = key_field(required=False)
    due_from = forms.DateTimeField(required=False)
    due_before = forms.DateTimeField(required=False)

    def clean_at(self) -> datetime | None:
        return within_reach(self.cleaned_data["at"])


class SavedFilterForm(forms.Form):
    name = forms.CharField(max_length=60, error_messages={"required": "Give the filter a name."})
    query = forms.CharField(required=False, max_length=2000)

    def clean_query(self) -> str:
        """Only what narrows the list is kept, and not the page, the moment or the open item."""
        pairs = parse_qsl(self.cleaned_data["query"])
        kept = [(key, value) for key, value in pairs if key not in ("page", "at", "item", "format")]
        if not kept:
            raise forms.ValidationError("Search or filter the list first, and then save that.")
        return urlencode(kept)

    @property
    def first_problem(self) -> str:
        return str(next(iter(self.errors.values()))[0])


class MoveForm(forms.Form):
    item = key_field()
    neighbour = key_field(required=False)
    side = forms.ChoiceField(choices=Move.Side.choices, required=False)
    rank = forms.IntegerField(required=False, min_value=1)
    seen = forms.CharField()

    def clean_seen(self) -> dict[str, object]:
        """The server signed what it showed, so the record of it can be trusted as training data."""
        try:
            return signing.loads(self.cleaned_data["seen"], salt=SEEN_SALT)
        except signing.BadSignature as error:
            raise forms.ValidationError(
                "This page is out of date. Reload it and try again."
            ) from error

    def clean(self) -> None:
        if self.errors:
            return
        asked = self.cleaned_data
        is_beside_another = asked["neighbour"] and asked["side"]
        if not asked["rank"] and not is_beside_another:
            raise forms.ValidationError("Say where it should go.")


class UndoForm(forms.Form):
    move = key_field()


class Keys(forms.CharField):
    """Primary keys, separated by commas."""

    def clean(self, value: object) -> list[int]:
        return [key_field().clean(key) for key in super().clean(value).split(",")]


class ActionForm(forms.Form):
    items = Keys()
    text = forms.CharField(required=False)
    until = forms.DateTimeField(required=False)
    hours = forms.FloatField(required=False, min_value=0.01, max_value=MOST_HOURS)
    days = forms.FloatField(required=False, min_value=0.01, max_value=MOST_DAYS)

    def __init__(self, queue: Queue, data: QueryDict) -> None:
        super().__init__(data)
        self.fields["act"] = forms.ChoiceField(choices=[(act.key, act.title) for act in queue.acts])
        self.fields["to"] = forms.ModelChoiceField(staff_of(queue), required=False)


class AnswersForm(forms.Form):
    act = forms.CharField()
    items = Keys()


class UndoActionsForm(forms.Form):
    actions = Keys()
