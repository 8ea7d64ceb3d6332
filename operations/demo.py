"""The demo installation: a sign-in for each role, and a simulated business that keeps up with the clock."""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import django
import numpy as np
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Role, User
from background import services as background
from background.catalogue import Progress, Work, schedules, silently, works
from background.models import Run
from core.units import DAY
from queueing.engine.live import past
from queueing.engine.queue import Queue, queues
from queueing.engine.reports import flags
from queueing.journeys import demo as journeys
from queueing.leads import simulation as travel_agency
from queueing.leads.queue import leads
from queueing.orders.demo import loading as editing_business
from queueing.orders.queue import orders
from queueing.tickets import simulation as help_desk
from queueing.tickets.queue import tickets
from recommender.demo import loading as freight_market
from scoring.builder.demo import loading as analysts_table
from scoring.registry import selectors, services, studies
from triage.demo import loading as gadget_factory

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
MOST_PROCESSES = 4
QUEUES: dict[Queue, Callable[[], bool]] = {
    orders: editing_business.catch_up,
    tickets: partial(journeys.catch_up, tickets, help_desk.day_of),
    leads: partial(journeys.catch_up, leads, travel_agency.day_of),
}
OTHERS = {"shipments": freight_market.prepare, "triage": gadget_factory.prepare, "builder": analysts_table.prepare}
CATCHING_UP = [*QUEUES.values(), freight_market.catch_up, gadget_factory.catch_up]


def password() -> str:
    """Made from this demo's own secret key, so it is the same at every start and differs between machines."""
    return salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]


def prepare() -> None:
    if not User.objects.exists():
        with transaction.atomic():
            # Hashing is slow on purpose, and they all have the same password.
            hashed = make_password(password())
            for role, username in USERNAMES.items():
                User.objects.create(username=username, password=hashed, role=role, name=f"Demo {role.label.lower()}")
            editing_business.set_up()
    # The businesses have nothing to do with each other, so each core takes one.
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_PROCESSES), get_context("spawn"), django.setup) as cores:
        list(cores.map(_prepare_one, [*(queue.name for queue in QUEUES), *OTHERS]))


def _prepare_one(name: str) -> None:
    def say(message: str, share: float | None = None, /) -> None:
        print(f"{name.capitalize()}: {message}", file=sys.stderr, flush=True)

    if name in OTHERS:
        OTHERS[name](say)
    else:
        _prepare_queue(queues()[name], say)


def _prepare_queue(queue: Queue, say: Progress) -> None:
    say("Simulating up to now")
    QUEUES[queue]()
    if selectors.published_id(queue) is None:
        say(str(services.train(queue, timezone.now(), silently)))
        # As if the board had been running, so that the results page has something to show.
        for snapshot in past.at_each(queue, (time.time() - np.arange(DAYS_FLAGGED, 0, -0.5) * DAY).tolist()):
            flags.note_board(snapshot)
        studies.request(queue, "replay", actor=None, effort=studies.USUAL_EFFORT)


def keep_moving() -> None:
    def step(run: Run, progress: Progress) -> str:
        changes = [catch_up() for catch_up in CATCHING_UP]
        return "The simulated business moved on." if any(changes) else "Nothing had happened."

    def step_when_due() -> None:
        background.start("simulate", occasion=f"{time.time() // SECONDS_BETWEEN_STEPS:.0f}")

    works["simulate"] = Work(step)
    schedules.append(step_when_due)
