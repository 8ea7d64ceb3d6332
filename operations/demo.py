"""The demo installation: a sign-in for each role, and a simulated business that keeps up with the clock."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Role, User
from background import services as background
from background.catalogue import Progress, Work, schedules, silently, works
from background.models import Run
from queueing.engine import results
from queueing.engine.queue import Queue
from queueing.engine.selectors import past
from queueing.journeys import demo as journeys
from queueing.leads import simulation as travel_agency
from queueing.leads.queue import leads
from queueing.orders import demo as editing_business
from queueing.orders.queue import orders
from queueing.tickets import simulation as help_desk
from queueing.tickets.queue import tickets
from scoring.ml.arrays import DAY
from scoring.registry import selectors, services, studies

USERNAMES = {
    Role.DUTY_EDITOR: "editor",
    Role.ADMIN: "admin",
    Role.SUPPORT_LEAD: "support",
    Role.SALES: "sales",
    Role.DISPATCHER: "dispatcher",
    Role.CARRIER: "carrier",
    Role.INSPECTOR: "inspector",
    Role.ANALYST: "analyst",
}
SECONDS_BETWEEN_STEPS = 20
DAYS_FLAGGED = 14
BUSINESSES: dict[Queue, Callable[[], bool]] = {
    orders: editing_business.catch_up,
    tickets: partial(journeys.catch_up, tickets, help_desk.day_of),
    leads: partial(journeys.catch_up, leads, travel_agency.day_of),
}


def password() -> str:
    """Made from this demo's own secret key, so it is the same at every start and differs between machines."""
    return salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]


def prepare(say: Progress) -> None:
    if not User.objects.exists():
        with transaction.atomic():
            for role, username in USERNAMES.items():
                User.objects.create_user(username, password(), role=role, name=f"Demo {role.label.lower()}")
            editing_business.set_up()
    for queue, catch_up in BUSINESSES.items():
        say(f"Simulating the {queue.name} up to now")
        catch_up()
        if selectors.published_id(queue) is None:
            say(str(services.train(queue, timezone.now(), silently)))
            # As if the board had been running, so that the results page has something to show.
            for standing in past(queue, (time.time() - np.arange(DAYS_FLAGGED, 0, -0.5) * DAY).tolist()):
                results.flag(queue, standing)
            studies.request(queue, "replay", actor=None, effort=studies.USUAL_EFFORT)


def keep_moving() -> None:
    def step(run: Run, progress: Progress) -> str:
        changes = [catch_up() for catch_up in BUSINESSES.values()]
        return "The simulated business moved on." if any(changes) else "Nothing had happened."

    def step_when_due() -> None:
        background.start("simulate", occasion=f"{time.time() // SECONDS_BETWEEN_STEPS:.0f}")

    works["simulate"] = Work(step)
    schedules.append(step_when_due)
