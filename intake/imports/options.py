"""The `load` command's options, which are also how a question is answered in the browser."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

from core.refusal import Refusal
from core.spelling import canonical, plain_name
from core.words import quoted
from intake.files import encodings
from intake.models import Attribute
from intake.parsing.columns import RowFormat
from intake.parsing.findings import Answer, Option, Question
from intake.parsing.mapping import Mapping, zone_named
from intake.parsing.roles import AttributeRole
from intake.parsing.statuses import StatusRule
from intake.storing.delivery import Choices

SETTINGS = ["dates", "decimal", "midnights", "zone", "language", "encoding", "sheet", "lists"]
"""The options that set the mapping's field of the same name."""
MOST_IN_A_SENTENCE = 4
KNOWN = {
    "afterwards": Attribute.Known.AFTERWARDS,
    "at-the-start": Attribute.Known.AT_THE_START,
    "not-for-models": Attribute.Known.UNUSED,
}


def apply(
    options: Iterable[Option],
    kind: RowFormat,
    mapping: Mapping,
    choices: Choices,
) -> tuple[Mapping, Choices]:
    """What they say of a field or a status replaces what was said of it before."""
    given: dict[str, list[str]] = {}
    for name, value in options:
        # A sheet's name may really end in a space.
        given.setdefault(name, []).append(value if name == "sheet" else value.strip())

    mapping = _with_fields(mapping, kind, given.pop("map", []))
    mapping = _with_statuses(mapping, given.pop("when", []))
    mapping = _with_roles(mapping, kind, given.pop("role", []))
    for name, values in given.items():
        if name == "ignore":
            mapping = replace(mapping, ignored=_distinct(mapping.ignored + values))
        elif name == "missing":
            mapping = replace(mapping, missing=_distinct(mapping.missing + values))
        elif name == "rename":
            mapping = reduce(_renaming, values, mapping)
        elif name == "number-rows":
            mapping = _numbering_rows(mapping, kind)
        elif name in SETTINGS:
            mapping = with_setting(mapping, name, values[-1])
        elif name in KNOWN:
            known = dict.fromkeys(values, KNOWN[name].value)
            choices = replace(choices, known=choices.known | known)
        else:
            switch: dict[str, Any] = {name.replace("-", "_"): True}
            choices = replace(choices, **switch)
    return mapping, choices


def with_setting(mapping: Mapping, name: str, value: str) -> Mapping:
    if value and name == "zone":
        value = zone_named(value)
    if value and name == "encoding":
        value = encodings.checked_name(value)
    setting: dict[str, Any] = {name: value or getattr(Mapping(), name)}
    stated = [other for other in mapping.stated if other != name]
    if value:
        stated.append(name)
    return replace(mapping, stated=stated, **setting)


def describing(mapping: Mapping) -> list[Option]:
    """The options that would say the same."""
    options = []
    for name, columns in mapping.fields.items():
        options += [("map", f"{name}={column}") for column in columns or [""]]
    if mapping.numbers_rows:
        options.append(("number-rows", ""))
    options += [("when", str(rule)) for rule in mapping.statuses]
    for role, columns in mapping.roles.items():
        options += [("role", f"{role}={column}") for column in columns or [""]]
    options += [("ignore", column) for column in mapping.ignored]
    options += [("missing", word) for word in mapping.missing]
    options += [(name, getattr(mapping, name)) for name in SETTINGS if getattr(mapping, name)]
    return options


def settle(said: Iterable[Option], question: Question) -> bool:
    """Whether some options speak of a field, a status or a setting that the question is about."""
    asked = [option for answer in question.answers for option in answer.options]
    subjects = set(map(_subject, said))
    prompt = question.prompt
    if prompt and prompt.option == "when" and prompt.prefix.endswith("="):
        # Any value of that column would answer it.
        start = ("when", plain_name(prompt.prefix[:-1]))
        if any(subject[:2] == start for subject in subjects):
            return True
    elif prompt:
        asked.append(prompt.answered(prompt.placeholder))
    return not subjects.isdisjoint(map(_subject, asked))


def as_flags(options: Iterable[Option]) -> str:
    flags = []
    for name, value in options:
        if not value:
            flags.append(f"--{name}")
        elif value.startswith("-"):
            flags.append(f"--{name}={shlex.quote(value)}")
        else:
            flags.append(f"--{name} {shlex.quote(value)}")
    return " ".join(flags)


def how_to_answer(question: Question) -> str:
    """A few single options explain themselves. Otherwise each has a line, with its label."""
    answers = [answer for answer in question.answers if answer.options]
    if question.prompt:
        example = question.prompt.answered(question.prompt.placeholder)
        answers.append(Answer(question.prompt.label, (example,)))
    if not answers:
        return ""
    are_single = all(len(answer.options) == 1 for answer in answers)
    if are_single and len(answers) <= MOST_IN_A_SENTENCE:
        return f"Add {' or '.join(as_flags(answer.options) for answer in answers)}."
    lines = [f"  {as_flags(answer.options)}  # {answer.label}" for answer in answers]
    return "\n".join(["Add one of these:", *lines])


def _subject(option: Option) -> tuple[str, ...]:
    name, value = option
    if name == "map":
        return name, plain_name(value.partition("=")[0])
    if name == "when":
        return name, *_status_of(StatusRule.parse(value))
    if name in SETTINGS:
        return (name,)
    return name, plain_name(value)


def _renaming(mapping: Mapping, text: str) -> Mapping:
    # A column's own name may have an equals sign in it.
    for column in sorted(mapping.named_columns, key=len, reverse=True):
        if plain_name(text).startswith(f"{plain_name(column)}="):
            new = text.split("=", column.count("=") + 1)[-1]
            return mapping.renaming(column, new.strip())
    raise Refusal(f"{quoted(text)} should look like OLD=NEW, where the mapping names OLD.")


def _with_fields(mapping: Mapping, kind: RowFormat, texts: list[str]) -> Mapping:
    fields: dict[str, list[str]] = {}
    for text in texts:
        name, equals, column = text.partition("=")
        name = plain_name(name)
        if not equals:
            raise Refusal(f"{quoted(text)} should look like placed_at='Order date'.")
        if name not in kind.names:
            known = ", ".join(kind.names)
            raise Refusal(f"There is no field {name!r} in {kind.name}. The fields are {known}.")
        fields[name] = _distinct([*fields.get(name, []), column.strip()])
    numbers_rows = mapping.numbers_rows and not fields.get(kind.id_name)
    return replace(mapping, fields=mapping.fields | fields, numbers_rows=numbers_rows)


def _with_roles(mapping: Mapping, kind: RowFormat, texts: list[str]) -> Mapping:
    roles: dict[str, list[str]] = {}
    for text in texts:
        role, equals, column = text.partition("=")
        role = plain_name(role)
        if not kind.takes_roles:
            raise Refusal(f"Only orders, tickets and leads have roles, and {kind.name} do not.")
        if not equals:
            raise Refusal(f"{quoted(text)} should look like title=Subject.")
        if role not in list(AttributeRole):
            raise Refusal(f"There is no role {role!r}. The roles are {', '.join(AttributeRole)}.")
        roles[role] = _distinct([*roles.get(role, []), column.strip()])
    for role, columns in roles.items():
        mapping = mapping.with_role(role, columns)
    return mapping


def _numbering_rows(mapping: Mapping, kind: RowFormat) -> Mapping:
    fields = {name: columns for name, columns in mapping.fields.items() if name != kind.id_name}
    return replace(mapping, fields=fields, numbers_rows=True)


def _with_statuses(mapping: Mapping, texts: list[str]) -> Mapping:
    rules = list(dict.fromkeys(map(StatusRule.parse, texts)))
    replaced = set(map(_status_of, rules))
    kept = [rule for rule in mapping.statuses if _status_of(rule) not in replaced]
    return replace(mapping, statuses=kept + rules)


def _status_of(rule: StatusRule) -> tuple[str, str]:
    return plain_name(rule.column), canonical(rule.value)


def _distinct(words: list[str]) -> list[str]:
    return [word for word in dict.fromkeys(words) if word]
