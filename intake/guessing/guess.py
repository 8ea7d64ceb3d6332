"""The guess, step by step."""

from collections import abc
from dataclasses import dataclass

from core.spelling import plain_name
from intake.files.table import Table
from intake.guessing import ids
from intake.guessing.draft import Draft
from intake.guessing.plain import choose_plain_fields
from intake.guessing.roles import guess_roles
from intake.guessing.sample import Sample
from intake.guessing.states import States
from intake.guessing.statuses import StatusGuesser
from intake.guessing.times import TimeChooser
from intake.guessing.undated import date_endings
from intake.guessing.verdicts import guess_verdicts
from intake.guessing.whole_file import WholeFile
from intake.parsing.columns import RowFormat
from intake.parsing.findings import Question
from intake.parsing.known.columns import filled_in_afterwards
from intake.parsing.mapping import Mapping


@dataclass(frozen=True)
class Guess:
    mapping: Mapping
    """Where there is a question about a required field, it has the likeliest answer."""
    afterwards: list[str]
    """The file's columns that are filled in after an item arrives."""
    questions: list[Question]


def guess(
    table: Table, kind: RowFormat, said: Mapping, catalogue: abc.Mapping[str, str] | None = None
) -> Guess:
    """What has been `said` stands, and is not asked about. So do the roles in the `catalogue`."""
    draft = Draft(kind, Sample(table, said), said)
    states = States(draft)
    times = TimeChooser(draft, states)
    whole = WholeFile(draft)

    times.choose_required()
    if kind.rows_are_dated:
        # A log's other times are judged by whether they change within an item.
        ids.choose_id(draft)
        times.choose_others()
    else:
        # An id that repeats is judged by whether its rows' times agree.
        times.choose_others()
        ids.choose_id(draft)
    choose_plain_fields(draft)
    if kind.verdicts:
        guess_verdicts(draft, whole)
    elif kind.status_names:
        StatusGuesser(draft, states, whole).guess()
        date_endings(draft, whole, times.later_times())
    _leave_endings_to_the_log(draft)
    _refuse_namesakes(draft)
    mapping = draft.mapping
    if kind.takes_roles:
        for role, columns in guess_roles(draft, catalogue or {}).items():
            mapping = mapping.with_role(role, [*said.roles.get(role, []), *columns])
    return Guess(mapping, _afterwards(draft), draft.questions)


def _leave_endings_to_the_log(draft: Draft) -> None:
    """Its statuses say when things happened, so columns that repeat the final times are unused."""
    if draft.kind.rows_are_dated:
        for name in list(filter(draft.is_set_by_a_status, draft.fields)):
            del draft.fields[name]


def _refuse_namesakes(draft: Draft) -> None:
    """A column named like a field would otherwise hold it, even though its values cannot."""
    for column in draft.sample.columns:
        name = plain_name(column.name)
        if name not in draft.columns or draft.is_settled(name) or draft.columns[name].required:
            continue
        if not (draft.kind.rows_are_dated and draft.is_set_by_a_status(name)):
            draft.fields[name] = []


def _afterwards(draft: Draft) -> list[str]:
    kind = draft.kind
    rules = draft.mapping.statuses
    names = [column.name for column in draft.free]
    attributes = [name for name in names if plain_name(name) not in kind.names]
    attributes += [holder.name for holder in map(draft.holder_of, kind.catalogued) if holder]
    found = filled_in_afterwards(attributes, kind.job, is_a_log=kind.rows_are_dated)
    if kind.rows_are_dated:
        return found
    used = {plain_name(name) for rule in rules for name in (rule.column, rule.dated_by)}
    return [name for name in attributes if name in found or plain_name(name) in used]
