"""The simulated business behind each job."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.utils import timezone

from background.catalogue import Progress
from core.units import DAY
from operations.demo import preparations
from operations.overview import tasks as overview
from queueing.engine.live import flags, past
from queueing.engine.queue import Queue
from queueing.journeys import demo as journeys
from queueing.leads import demo as sales_desk
from queueing.leads import simulation as travel_agency
from queueing.leads.queue import leads
from queueing.orders.demo import loading as editing_business
from queueing.orders.queue import orders
from queueing.tickets import demo as support_desk
from queueing.tickets import simulation as help_desk
from queueing.tickets.queue import tickets
from recommender.demo import loading as freight_market
from scoring.builder.demo import loading as analysts_table
from scoring.registry import selectors, services, studies
from triage.demo import loading as gadget_factory

DAYS_FLAGGED = 14


@dataclass(frozen=True)
class Business:
    prepare: Callable[[Progress], None]
    """Loads its history and trains its model. After an interruption it is called again."""
    catch_up: Callable[[], bool] = lambda: False
    """Loads what has happened since the last time, and says whether that was anything."""


def _prepare_queue(queue: Queue, load_history: Callable[[], bool], progress: Progress) -> None:
    if selectors.published_id(queue) is None:
        progress("Simulating the history")
        load_history()
        services.train(queue, timezone.now(), progress)
    progress("Filling in the results")
    # As if the board had been running, twice a day.
    moments = time.time() - np.arange(DAYS_FLAGGED, 0, -0.5) * DAY
    for snapshot in past.at_each(queue, moments.tolist()):
        flags.note_board(snapshot)
    studies.request(queue, "replay", actor=None, effort=studies.USUAL_EFFORT)


def _prepare_orders(progress: Progress) -> None:
    _prepare_queue(orders, editing_business.load_history, progress)
    overview.fill_in(progress)


BUSINESSES = {
    "orders": Business(
        prepare=_prepare_orders,
        catch_up=editing_business.catch_up,
    ),
    "tickets": Business(
        prepare=partial(_prepare_queue, tickets, support_desk.load_history),
        catch_up=partial(journeys.catch_up, tickets, help_desk.day_of),
    ),
    "leads": Business(
        prepare=partial(_prepare_queue, leads, sales_desk.load_history),
        catch_up=partial(journeys.catch_up, leads, travel_agency.day_of),
    ),
    "shipments": Business(freight_market.prepare, freight_market.catch_up),
    "triage": Business(gadget_factory.prepare, gadget_factory.catch_up),
    "builder": Business(analysts_table.prepare),
}
"""By job, in the order in which they are prepared."""


def prepare(job: str) -> None:
    def progress(message: str, share: float | None = None, /) -> None:
        preparations.note(job, preparations.Preparation(message, share))

    BUSINESSES[job].prepare(progress)
