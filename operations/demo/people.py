"""The demo's sign-ins."""

from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.utils.crypto import salted_hmac

from accounts.models import Role, User
from queueing.leads.simulation import SELLERS
from queueing.orders.demo.simulation import SENIOR_EDITORS
from queueing.tickets.simulation import AGENTS


class SignIn(NamedTuple):
    role: Role
    username: str
    assignee: str = ""
    """What the simulated data calls them."""


SIGN_INS = [
    SignIn(Role.DUTY_EDITOR, "editor", SENIOR_EDITORS[0]),
    SignIn(Role.DUTY_EDITOR, "editor2", SENIOR_EDITORS[1]),
    SignIn(Role.ADMIN, "admin"),
    SignIn(Role.MANAGER, "manager"),
    SignIn(Role.SUPPORT_LEAD, "support", AGENTS[0]),
    SignIn(Role.SALES, "sales", SELLERS[0]),
    SignIn(Role.DISPATCHER, "dispatcher"),
    SignIn(Role.CARRIER, "carrier"),
    SignIn(Role.INSPECTOR, "inspector"),
    SignIn(Role.ANALYST, "analyst"),
]


def password() -> str:
    """Made from the secret key, so it is the same at every start and differs between machines."""
    return salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]


def create() -> None:
    """Those who are missing."""
    existing = set(User.objects.values_list("username", flat=True))
    missing = [person for person in SIGN_INS if person.username not in existing]
    # Hashing is slow on purpose, and they all have the same password.
    hashed = make_password(password()) if missing else ""
    for role, username, assignee in missing:
        User.objects.create(
            username=username,
            password=hashed,
            roles=[role],
            name=assignee or f"Demo {role.label.lower()}",
            assignee=assignee,
        )
