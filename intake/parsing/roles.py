"""What an attribute is to the people who work on its item."""

from enum import StrEnum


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
