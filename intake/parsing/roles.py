"""What an attribute is to the people who work on its item."""

import re
from collections.abc import Collection, Mapping
from enum import StrEnum

from core.spelling import plain_name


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
ROUNDED_PHONE = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d\d")
"""What a spreadsheet leaves of a long number."""


def statement_of(role: str) -> str:
    """What stands among a mapping's `stated` once somebody has said which column has a role."""
    return f"role {role}"


def changes_of_role(
    catalogue: Mapping[str, str],
    in_file: Collection[str],
    mapped: Mapping[str, list[str]],
    stated: Collection[str],
) -> dict[str, str]:
    """The attributes whose role a file changes, each with its new one or a blank.

    What is said of this very file stands. A saved mapping, or a name such as "phone", speaks only
    for a new attribute and a role that is free, so that a daily file undoes no admin's choice.
    """
    roles = dict(catalogue)
    for role, names in mapped.items():
        if statement_of(role) in stated:
            is_taken_over = bool(names) and role in ONE_EACH
            for name, held in roles.items():
                if held == role and (is_taken_over or name in in_file):
                    roles[name] = ""
            roles |= dict.fromkeys(names, role)

    offered = {name: role for role, names in mapped.items() for name in names}
    for name in in_file:
        if plain_name(name) in ONE_EACH and mapped.get(plain_name(name)) != []:
            offered.setdefault(name, plain_name(name))
    for name, role in offered.items():
        if name in roles:
            continue
        if role not in roles.values():
            roles[name] = role
        elif role in FOR_PEOPLE:
            roles[name] = AttributeRole.DETAIL.value
    return {name: role for name, role in roles.items() if role != catalogue.get(name, "")}
