"""What the `writes` benchmark times.

The cases take turns, so that a slow spell of the machine falls on all alike.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import mean, median
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.template.backends.django import DjangoTemplates

from benchmarks.queues import burdens
from benchmarks.queues.office import Office, seconds_of
from queueing.engine.live import owner
from queueing.engine.queue import queues
from scoring.registry.configuration import configure

WRITES = 400
PAGES = 31
AT_ONCE = 50
BURDENS = {
    "assignees": (burdens.assignees, 200),
    "rules": (burdens.rules, 20),
    "moves": (burdens.moves, 500),
    "percent held out": (burdens.trial, 10),
}


def _stock_template(name: str) -> Any:
    """Django's own, where the product has replaced it."""
    options = {"context_processors": settings.TEMPLATES[0]["OPTIONS"]["context_processors"]}
    engine = DjangoTemplates({"NAME": "stock", "DIRS": [], "APP_DIRS": True, "OPTIONS": options})
    return engine.get_template(name)


class PlainList(admin.ModelAdmin):
    change_list_template = _stock_template("admin/change_list.html")
    list_display = ["reference", "unknown_at", "rescore_at", "absent", "probability"]

    def changelist_view(self, request: Any, extra_context: Any = None) -> Any:
        stock_context = admin.AdminSite.each_context(self.admin_site, request)
        return super().changelist_view(request, stock_context)


for registered in queues().values():
    admin.site.register(registered.schema.item_model, PlainList)


def writes(queue: str, target: int) -> list[str]:
    """The mean includes the writes that set off a ranking of everything."""
    office = Office(queue)
    ids = office.ranked_ids(1000)
    attributes = _attributes_like(office, ids[0])
    office.write_new(attributes)
    seconds = defaultdict(list)
    for number in range(WRITES):
        seconds["floor"].append(seconds_of(office.trivial_request))
        seconds["a new one"].append(seconds_of(partial(office.write_new, attributes)))
        seconds["an event"].append(seconds_of(partial(office.write_event, ids[number % len(ids)])))

    floor = median(seconds.pop("floor"))
    targets = {"a new one": target, "an event": target + 2 if queue == "orders" else target}
    return [
        f"{case} {1000 * median(took):.1f} ms: {median(took) / floor:.1f}× the floor of "
        f"{1000 * floor:.1f} ms (mean {mean(took) / floor:.1f}×; target {targets[case]}×)"
        for case, took in seconds.items()
    ]


def burdened_writes() -> list[str]:
    office = Office("orders")
    attributes = _attributes_like(office, office.ranked_ids(1)[0])

    def times_the_floor() -> float:
        office.ranked_ids(1)
        floor = []
        took = []
        for _ in range(WRITES // 2):
            floor.append(seconds_of(office.trivial_request))
            took.append(seconds_of(partial(office.write_new, attributes)))
        return median(took) / median(floor)

    plain = times_the_floor()
    lines = []
    for name, (impose, count) in BURDENS.items():
        impose(office, count)
        ratio = times_the_floor() / plain
        lines.append(f"a new one with {count} {name}: {ratio:.2f}× that with none (target 1.5×)")
        impose(office, 0)
    return lines


def costs(has_deadlines: bool) -> dict[str, float]:
    """Writes as times the floor, and boards as times the admin's list."""
    office = Office("orders")
    ids = office.ranked_ids(1000)
    attributes = _attributes_like(office, ids[0])
    write_new = partial(office.write_new, attributes, has_deadline=has_deadlines)
    write_new()
    seconds = defaultdict(list)
    for reference in ids[-WRITES // 2 :]:
        seconds["floor"].append(seconds_of(office.trivial_request))
        seconds["a new order"].append(seconds_of(write_new))
        seconds["an event"].append(seconds_of(partial(office.write_event, reference)))
    floor = median(seconds.pop("floor"))
    found = {case: median(took) / floor for case, took in seconds.items()}

    boards = _board_times(office, ids)
    peer = boards.pop("admin")
    return found | {f"the board {case}": took / peer for case, took in boards.items()}


def choose_calendar(reference: str) -> None:
    configure(queues()["orders"], {"calendar": reference})


def board(queue: str) -> list[str]:
    office = Office(queue)
    ids = office.ranked_ids(1000)
    medians = _board_times(office, ids)
    peer = medians.pop("admin")
    ours = [f"{case} {1000 * took:.0f} ms ({took / peer:.2f}×)" for case, took in medians.items()]

    action = {"orders": "complete", "tickets": "escalate", "leads": "unanswered"}[queue]
    pages = [ids[start : start + AT_ONCE] for start in range(0, 500, AT_ONCE)]
    bulk = [seconds_of(partial(_act, office, action, page)) for page in pages]
    return [
        f"admin list {1000 * peer:.0f} ms; board {', '.join(ours)} (target after a write: 1×)",
        (
            f"an action on {AT_ONCE} at once: {1000 * median(bulk):.0f} ms, "
            f"{median(bulk) / peer:.1f}× the admin list"
        ),
    ]


def _board_times(office: Office, ids: list[str]) -> dict[str, float]:
    """It closes some of the items, and takes them off the list of ids."""
    queue = office.queue
    model = queues()[queue].schema.item_model

    def let_time_pass() -> None:
        owner.FRESH_FOR += 1

    cases: dict[str, tuple[str, Callable[[], object]]] = {
        "admin": (f"/admin/{queue}/{model._meta.model_name}/", lambda: None),
        "unchanged": (f"/{queue}/", queues()[queue].live.current),
        "after a write": (f"/{queue}/", lambda: _act(office, "close", [ids.pop(0)])),
        "ranked afresh, as every 15 s": (f"/{queue}/", let_time_pass),
    }
    seconds = defaultdict(list)
    for _ in range(PAGES):
        for case, (address, beforehand) in cases.items():
            beforehand()
            seconds[case].append(seconds_of(partial(office.page, address)))
    return {case: median(took) for case, took in seconds.items()}


def _act(office: Office, action: str, ids: list[str]) -> None:
    office.post(f"queues/{office.queue}/changes", {"action": action, "ids": ids})


def _attributes_like(office: Office, reference: str) -> dict[str, str]:
    attributes = office.get(f"{office.queue}/{reference}/")["attributes"]
    return {name: value for name, value in attributes.items() if name != "team"}
