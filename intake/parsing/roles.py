"""What an attribute is to the people who work on its item."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum

from core.spelling import plain_name
from intake.parsing.joining import JOINT
from intake.parsing.known.columns import is_named


class AttributeRole(StrEnum):
    TITLE = "title"
    TEXT = "text"
    CUSTOMER = "customer"
    PHONE = "phone"
    EMAIL = "email"
    LINK = "link"
    VALUE = "value"
    DETAIL = "detail"
    """More text or contact details, such as a second number. Only this role can be shared."""

    @property
    def label(self) -> str:
        return "Other text or contact detail" if self is AttributeRole.DETAIL else self.capitalize()


ONE_EACH = [role for role in AttributeRole if role is not AttributeRole.DETAIL]
FOR_PEOPLE = frozenset(AttributeRole) - {AttributeRole.CUSTOMER, AttributeRole.VALUE}
"""No model or filter reads these, unless an admin says so."""
MAY_BE_PHONES = frozenset({AttributeRole.PHONE, AttributeRole.DETAIL})
NAMES_OF_PEOPLE = ["first_name", "last_name", "person_name", "customer_name", "contact"]
"""In the table of known columns."""


def statement_of(role: str) -> str:
    """What stands among a mapping's `stated` once somebody has said which column has a role."""
    return f"role {role}"


def statement_of_no_role(column: str) -> str:
    """Likewise, once somebody has said that a column is an ordinary one."""
    return f"ordinary {plain_name(column)}"


def role_by_name(job: str, name: str, columns: Iterable[str]) -> str:
    """A column with a role's own name has that role. `columns` are the others beside it."""
    own = plain_name(name)
    if own not in ONE_EACH or is_a_job_title(job, name, columns):
        return ""
    return own


def is_a_job_title(job: str, name: str, columns: Iterable[str]) -> bool:
    """A lead's Title is, if another column is named as a person's name."""
    if job != "leads" or plain_name(name) != AttributeRole.TITLE:
        return False
    parts = [part for column in columns for part in column.split(JOINT)]
    return any(is_named(part, known) for part in parts for known in NAMES_OF_PEOPLE)


def once_displaced(role: str) -> str:
    """A phone number is still one when another column has taken its role."""
    return AttributeRole.DETAIL.value if role in FOR_PEOPLE else ""


def changes_of_role(
    job: str,
    catalogue: Mapping[str, str],
    in_file: Collection[str],
    mapped: Mapping[str, list[str]],
    stated: Collection[str],
) -> dict[str, str]:
    """The attributes whose role a file changes, each with its new one or a blank.

    What is said of this very file stands. A saved mapping, or a name such as "phone", speaks only
    for a new attribute and a role that is free, so that a daily file undoes no admin's choice.
    """
    roles = _as_stated(catalogue, in_file, mapped, stated)
    offered = {name: role for role, names in mapped.items() for name in names}
    for name in in_file:
        own = "" if name in roles else role_by_name(job, name, [*catalogue, *in_file])
        if own and mapped.get(own) != []:
            offered.setdefault(name, own)
    for name, role in offered.items():
        if name not in roles:
            roles[name] = once_displaced(role) if role in roles.values() else role
    return {name: role for name, role in roles.items() if role != catalogue.get(name, "")}


def _as_stated(
    catalogue: Mapping[str, str],
    in_file: Collection[str],
    mapped: Mapping[str, list[str]],
    stated: Collection[str],
) -> dict[str, str]:
    """A column is left with no role only if that was asked for, of it or of its role."""
    said = {role: names for role, names in mapped.items() if statement_of(role) in stated}
    roles = dict(catalogue)
    for name, held in catalogue.items():
        is_denied = said.get(held) == [] or statement_of_no_role(name) in stated
        if is_denied and name in in_file:
            roles[name] = ""
        elif said.get(held):
            roles[name] = once_displaced(held)
    for role, names in said.items():
        roles |= dict.fromkeys(names, role)
    return roles
