"""The board of orders is filled first. Everything slower is prepared while the server runs."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from accounts.models import User
from background import helpers
from background import services as background
from background.catalogue import Progress, Work, schedules, works
from background.models import Run
from operations.demo import last_shift, people, preparations
from operations.demo.businesses import BUSINESSES
from operations.demo.preparations import Preparation
from queueing.orders.demo import loading as editing_business
from recommender.demo import loading as freight_market
from scoring.registry.tasks import retrain_nightly

SECONDS_BETWEEN_STEPS = 20
MOST_HELPERS = 4


def open_for_orders() -> None:
    with transaction.atomic():
        is_new = not User.objects.exists()
        people.create()
        if is_new:
            editing_business.set_up()
            freight_market.set_up()
    editing_business.catch_up()
    if is_new:
        last_shift.leave_notes()


def start_in_the_background() -> None:
    works["simulate"] = Work(_move_on)
    schedules.append(_move_on_when_due)
    unprepared = [job for job in BUSINESSES if not preparations.of(job).is_done]
    if not unprepared:
        return
    for job in unprepared:
        preparations.note(job, Preparation())
    # It would learn from half of a history.
    schedules.remove(retrain_nightly)
    threading.Thread(target=_prepare_all, args=[unprepared], name="demo", daemon=True).start()


def _prepare_all(jobs: list[str]) -> None:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_HELPERS)) as cores:
        list(cores.map(_have_prepared, jobs))
    schedules.append(retrain_nightly)


def _have_prepared(job: str) -> None:
    succeeded = helpers.call("operations.demo.businesses.prepare", job)
    preparations.note(job, Preparation(is_done=succeeded, has_failed=not succeeded))


def _move_on(run: Run, progress: Progress) -> str:
    prepared = [job for job in BUSINESSES if preparations.of(job).is_done]
    changes = [BUSINESSES[job].catch_up() for job in prepared]
    return "The simulated business moved on." if any(changes) else "Nothing had happened."


def _move_on_when_due() -> None:
    background.start("simulate", occasion=f"{time.time() // SECONDS_BETWEEN_STEPS:.0f}")
