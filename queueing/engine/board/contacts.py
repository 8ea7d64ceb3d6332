"""Links to call or write to an item's customer, and to open it in the system that it came from.

The values are users' text, so one that is not what it should be is shown with no link.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from intake.parsing.known.contacts import read_phone
from intake.parsing.roles import AttributeRole


@dataclass(frozen=True)
class Contact:
    icon: str
    words: str
    address: str = ""
    is_a_site: bool = False


def contacts(values: Mapping[str, str], usual_link: str) -> list[Contact]:
    """`values` are by role. `usual_link` is for an item that has no link of its own."""
    found = []
    if phone := values.get(AttributeRole.PHONE):
        found.append(Contact("phone", phone, _call(phone)))
    if email := values.get(AttributeRole.EMAIL):
        found.append(Contact("mail", email, _write(email)))
    if link := values.get(AttributeRole.LINK) or usual_link:
        found.append(_site(link))
    return found


def _call(text: str) -> str:
    phone = read_phone(text)
    if phone is None:
        return ""
    address = f"tel:+{phone.digits}" if phone.is_international else f"tel:{phone.digits}"
    return f"{address};ext={phone.extension}" if phone.extension else address


def _write(email: str) -> str:
    try:
        validate_email(email)
    except ValidationError:
        return ""
    return f"mailto:{quote(email, safe='@')}"


def _site(link: str) -> Contact:
    """It names the host, so that nobody is led where they don't expect."""
    try:
        address = urlsplit(link)
    except ValueError:
        return Contact("external-link", link)
    # A browser takes a backslash for a slash, and would go to another host than the one named.
    if address.scheme not in ("http", "https") or not address.hostname or "\\" in address.netloc:
        return Contact("external-link", link)
    host = address.hostname.removeprefix("www.")
    return Contact("external-link", f"Open in {host}", link, is_a_site=True)
