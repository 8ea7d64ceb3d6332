"""The demo's sign-ins."""

from django.contrib.auth.hashers import make_password
from django.utils.crypto import salted_hmac

from accounts.models import Role, User

USERNAMES = {
    Role.DUTY_EDITOR: "editor",
    Role.ADMIN: "admin",
    Role.MANAGER: "manager",
    Role.SUPPORT_LEAD: "support",
    Role.SALES: "sales",
    Role.DISPATCHER: "dispatcher",
    Role.CARRIER: "carrier",
    Role.INSPECTOR: "inspector",
    Role.ANALYST: "analyst",
}


def password() -> str:
    """Made from the secret key, so it is the same at every start and differs between machines."""
    return salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]


def create() -> None:
    # Hashing is slow on purpose, and they all have the same password.
    hashed = make_password(password())
    for role, username in USERNAMES.items():
        name = f"Demo {role.label.lower()}"
        User.objects.create(username=username, password=hashed, roles=[role], name=name)
