"""What a person would call an item: its title, or else its customer, or else its id."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.utils.text import capfirst

from core.columns import Columns
from intake.parsing.roles import AttributeRole
from intake.selectors import attribute_roles
from queueing.engine.definition import QueueDefinition
from queueing.engine.live import reading

Roles = Mapping[str, str]
"""For each role, such as "title", the name of the attribute that has it."""


class Name(NamedTuple):
    reference: str
    title: str = ""
    customer: str = ""

    def __str__(self) -> str:
        return self.title or self.customer or self.reference

    @property
    def is_only_an_id(self) -> bool:
        return not (self.title or self.customer)

    @property
    def customer_besides(self) -> str:
        """The customer, unless the name is that already."""
        return self.customer if self.title else ""

    def in_a_sentence(self, noun: str) -> str:
        """Such as "Order 17" or "Printer jam (ticket 17)"."""
        if self.is_only_an_id:
            return f"{capfirst(noun)} {self.reference}"
        return f"{self} ({noun} {self.reference})"


def roles_of(queue: QueueDefinition) -> Roles:
    """A queue's own column for the customer has that role, unless an attribute does."""
    roles = attribute_roles(queue.name)
    if AttributeRole.CUSTOMER in queue.schema.text_names:
        roles.setdefault(AttributeRole.CUSTOMER, AttributeRole.CUSTOMER.value)
    return roles


def with_role(attributes: Columns, roles: Roles, role: AttributeRole) -> list[str]:
    """Each item's value for a role, or a blank."""
    values = attributes.text(roles.get(role, "")).tolist()
    return [value or "" for value in values]


def whole_customer(by_role: str, own_column: str | None) -> str:
    """Such as "Ana Hale, Acme", for a ticket that has both a requester and a company."""
    return ", ".join(dict.fromkeys(filter(None, [by_role, own_column])))


def names_in(state: Columns, attributes: Columns, roles: Roles) -> list[Name]:
    """For items that are in memory, such as `names_in(items.state, items.attributes, roles)`."""
    titles = with_role(attributes, roles, AttributeRole.TITLE)
    people = with_role(attributes, roles, AttributeRole.CUSTOMER)
    customers = map(whole_customer, people, state.text(AttributeRole.CUSTOMER).tolist())
    return list(map(Name, state["reference"].tolist(), titles, customers))


def names_of(queue: QueueDefinition, keys: Iterable[int]) -> dict[int, Name]:
    """By key, for a page of any items, open or finished."""
    facts = reading.facts_among(queue.schema, "pk", keys)
    names = names_in(facts.items, facts.latest_values(), roles_of(queue))
    return dict(zip(facts.keys.tolist(), names, strict=True))
