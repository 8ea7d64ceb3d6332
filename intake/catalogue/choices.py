"""What can be said of an attribute, in the words of the forms."""

from intake.models import Attribute
from intake.parsing.roles import AttributeRole

ROLES = [("", "Ordinary column"), *((role.value, role.label) for role in AttributeRole)]
MODEL_USES = [
    (Attribute.Known.UNSAID.value, "Let Ordersite decide"),
    (Attribute.Known.AT_THE_START.value, "Use it: known at the start"),
    (Attribute.Known.AFTERWARDS.value, "Don't use it: filled in later"),
    (Attribute.Known.UNUSED.value, "Don't use it"),
]
