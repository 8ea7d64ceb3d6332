"""The demo installation: a sign-in for each role, and a simulated business that keeps up with the clock."""

import time

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Role, User
from background import services as background
from background.catalogue import Progress, Work, schedules, works
from background.models import Run
from queueing.engine import results
from queueing.engine.selectors import past
from queueing.orders import demo as editing_business
from queueing.orders.queue import orders
from scoring.ml.arrays import DAY, HOUR
from scoring.registry import selectors, services, studies

USERNAMES = {
    Role.DUTY_EDITOR: "editor",
    Role.ADMIN: "admin",
    Role.SUPPORT_LEAD: "support",
    Role.SALES: "sales",
    Role.CARRIER: "carrier",
    Role.INSPECTOR: "inspector",
}
SECONDS_BETWEEN_STEPS = 20
DAYS_FLAGGED = 10


def password() -> str:
    """Made from this demo's own secret key, so it is the same at every start and differs between machines."""
    return salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]


def prepare(say: Progress) -> None:
    if not User.objects.exists():
        with transaction.atomic():
            for role, username in USERNAMES.items():
                User.objects.create_user(username, password(), role=role, name=f"Demo {role.label.lower()}")
            editing_business.set_up()
    say("Simulating the editing business up to now")
    editing_business.catch_up()
    if selectors.published_id(orders) is None:
        say(str(services.train(orders, timezone.now(), say)))
        studies.request(orders, "replay", actor=None, effort=0.05)
        # As if the board had been running, so that the results page has something to show.
        for standing in past(orders, (time.time() - np.arange(DAYS_FLAGGED * DAY, 0, -4 * HOUR)).tolist()):
            results.flag(orders, standing)
    orders.rescore(only_stale=True)


def keep_moving() -> None:
    def step(run: Run, progress: Progress) -> str:
        changed = editing_business.catch_up()
        return "The simulated business moved on." if changed else "Nothing had happened."

    def step_when_due() -> None:
        background.start("simulate", occasion=f"{time.time() // SECONDS_BETWEEN_STEPS:.0f}")

    works["simulate"] = Work(step)
    schedules.append(step_when_due)
