"""What the `overview` benchmark times."""

from collections import defaultdict
from functools import partial
from statistics import median

from benchmarks.queues import burdens
from benchmarks.queues.office import Office, seconds_of
from benchmarks.queues.slow_pages import megabytes_held
from operations.overview.page import Overview
from operations.overview.past import review as reviewing
from queueing.engine.live import owner
from queueing.engine.teams.scope import Scope
from queueing.orders.queue import orders

ROUNDS = 11


def review() -> float:
    return seconds_of(reviewing.review)


def pages(assignees: int) -> list[str]:
    """Each page finds the ranking out of date, as the first visitor in 15 seconds does."""
    office = Office("orders")
    burdens.assignees(office, assignees)
    orders.warm_up()
    for _ in range(5 * ROUNDS):
        owner.FRESH_FOR += 1
        office.page("/orders/")
    before = megabytes_held()
    cases = {
        "the board": "/orders/",
        "the Overview": "/overview/",
        "by 5,000 customers": "/overview/?by=customer",
        "by price": "/overview/?by=price",
        "the board of the week's orders": Overview(Scope(orders)).week.url,
    }
    fresh = defaultdict(list)
    again = defaultdict(list)
    for _ in range(ROUNDS):
        for case, address in cases.items():
            owner.FRESH_FOR += 1
            fresh[case].append(seconds_of(partial(office.page, address)))
            again[case].append(seconds_of(partial(office.page, address)))

    after = megabytes_held()
    board = median(fresh["the board"])
    lines = [
        f"{case}: {1000 * median(took):.0f} ms, {median(took) / board:.1f}× the board "
        f"({1000 * median(again[case]):.0f} ms once ranked)"
        for case, took in fresh.items()
    ]
    return [*lines, f"memory: {before:.0f} MB after boards alone, and {after:.0f} MB after these"]
