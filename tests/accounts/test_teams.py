"""Every URL, as a member of another team. A new one is walked as soon as it is in the access map."""

import json
import re
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

import numpy as np
import pytest
from django.core import signing
from django.utils import timezone

from accounts.models import Role, User
from core.columns import Columns
from operations.overview.models import DailyForecast, Week
from operations.overview.past import review
from operations.overview.past.packing import packed
from queueing.engine.actions import acting, moving
from queueing.engine.actions.acts import Answer
from queueing.engine.board.forms import SEEN_SALT
from queueing.engine.live import flags
from queueing.engine.models import Action, Move
from queueing.engine.queue import queues
from queueing.engine.teams.scope import scope_of
from scoring.registry.models import Study
from tests.accounts.access_map import ANYBODY, ENDPOINTS, PAGES, QUEUES, READ_BY_MANAGERS
from tests.helpers import history, hours, load_orders, program, team, train

pytestmark = pytest.mark.django_db

# Everything that is said of the other team's items has one of these in it.
MARKERS = re.compile(r"quagga|okapi|tapir|narwhal|axolotl|pangolin|zebras", re.IGNORECASE)
NO_KEY, NO_ID = 987654, "NOBODY-1"


@dataclass
class Secrets:
    """The other team's things, by every name that a request could give them."""

    key: int
    finished_key: int
    reference: str
    action: int
    move: int
    once_ours: int = 0


@dataclass
class Visitor:
    browser: object
    program: object


def items_of(queue, prefix, **cells):
    ending = {"orders": "completed_at", "tickets": "closed_at", "leads": "lost_at"}[queue.name]
    rows = []
    for number, (opened, due, ended) in enumerate([(-9, 5, None), (-8, 9, None), (-7, -1, None), (-99, -60, -30)], 1):
        row = {"id": f"{prefix}-{number}", queue.schema.opened: hours(opened), ending: hours(ended)} | cells
        rows.append(row | dict.fromkeys(queue.schema.deadlines, hours(due)))
    if queue.name == "tickets":
        rows[-1] |= {"escalated_at": hours(-50), "escalation_kind": f"{prefix} trouble"}
    return rows


def set_the_scene(queue, colleague, admin):
    if queue.name == "orders":
        load_orders(history(600, until=-100))
        train()
    load_orders(items_of(queue, "OURS", desk="Ours", title="Our job", customer="Ann", colour="Blue"), queue.name)
    load_orders(
        items_of(queue, "QUAGGA", desk="Okapi", title="Tapir", customer="Narwhal", colour="Axolotl"), queue.name
    )
    key = dict(queue.schema.items.values_list("reference", "pk"))
    acting.act(queue, colleague, queue.act("take"), [key["QUAGGA-2"]], Answer())
    [note, _] = acting.act(queue, colleague, queue.act("note"), [key["QUAGGA-1"], key["QUAGGA-4"]], Answer("Pangolin"))
    move = moving.move_beside(queue, colleague, key["QUAGGA-2"], key["QUAGGA-1"], "above", seen={})
    # Somebody who sees everything moves one of our items past theirs, and one of theirs past ours.
    ours = moving.move_beside(queue, admin, key["OURS-2"], key["QUAGGA-2"], "above", seen={})
    # Or the number of one of their actions would name it.
    Move.objects.filter(pk=ours.pk).update(id=5000)
    moving.move_beside(queue, admin, key["QUAGGA-1"], key["OURS-1"], "below", seen={})
    flags.note_board(queue.live.current())
    if queue.name == "orders":
        leave_a_past(queue, key["QUAGGA-4"])
    return Secrets(key["QUAGGA-1"], key["QUAGGA-4"], "QUAGGA-1", note.action.pk, move.pk)


def lose_an_item_to_them(queue, colleague, outsider, time_machine):
    """By an event dated ahead, so that no write to the item marks the moment. Our past days may show it as it was."""
    load_orders(items_of(queue, "LEAVING", desk="Ours")[:1], queue.name)
    event = {f"{queue.item_name}_id": "LEAVING-1", "at": hours(1 / 60), "kind": "moved", "desk": "Okapi"}
    load_orders([event], f"{queue.item_name}_events")
    key = queue.schema.items.get(reference="LEAVING-1").pk
    assert key in queue.live.keys_within(scope_of(outsider, queue))
    time_machine.move_to(timezone.now() + timedelta(minutes=2))
    [_] = acting.act(queue, colleague, queue.act("note"), [key], Answer("Pangolin"))
    return key


def leave_a_past(queue, late_order):
    """With a forecast of ours that counted an order which has gone to the other team since."""
    review.review()
    late = packed(Columns(np.array([late_order]), {"due_at": np.array([timezone.now().timestamp()])}))
    then = timezone.now() - timedelta(days=10)
    figures = {"due": 1, "expected_late": 1, "low": 0, "high": 1, "late": 1, "orders": late, "late_orders": late}
    for teams in ("", "ours", "theirs"):
        DailyForecast.objects.create(teams=teams, day=then.date(), at=then, **figures)
    version = queue.live.current().version
    health = {"calibration": None, "warnings": ["colour has changed: Axolotl is new."]}
    Study.objects.create(job=queue.name, kind="health", version=version, result=health, is_done=True)


def routes_about(queue):
    """Its own. Those that belong to no queue are walked with the orders."""
    others = [name for name in QUEUES if name != queue.name]
    of_others = re.compile("|".join(f"/{name}/|/{name[:-1]}_events/" for name in others))
    roles = {queue.role, Role.MANAGER}
    pages = [route for route, who in PAGES.items() if who == ANYBODY or roles & set(who) or route in READ_BY_MANAGERS]
    walked = [route for route in [*pages, *ENDPOINTS] if not of_others.search(route)]
    if queue.name != "orders":
        walked = [route for route in walked if queue.item_name in route or route in ("/", "/overview/")]
    walked = [route for route in walked if route not in ("/sign-out/", "/api/v1/schema/")]
    # Next goes last, because it leaves actions of the visitor's own, which they could undo.
    return sorted(walked, key=lambda route: route.endswith("/next/"))


def addresses(route, secrets):
    days = [*Week.objects.filter(teams="theirs").values_list("monday", flat=True)]
    days += DailyForecast.objects.filter(teams="").values_list("day", flat=True)
    arguments = [secrets.key, secrets.reference, secrets.action, secrets.move, *days]
    return list(dict.fromkeys(route.replace("*", str(argument)) for argument in arguments))


def queries(secrets):
    """A search is for a part of a marker, so that the page can repeat it."""
    return [
        {},
        {"format": "csv"},
        {"format": "moves"},
        {"team": "theirs"},
        {"team": "theirs", "format": "csv"},
        {"tab": "overdue", "by": "colour"},
        {"view": "moved", "by": "desk"},
        {"view": "taken", "by": "customer"},
        {"q": "quagg"},
        {"q": "pangol"},
        {"q": "QUAGGA-4"},
        {"item": secrets.key},
        {"item": secrets.finished_key},
        {"at": hours(-2), "item": secrets.key},
        {"item": secrets.once_ours},
        {"at": hours(-2), "item": secrets.once_ours},
        {"at": hours(-40)},
        {"since": hours(-2), "every_tab": 1},
    ]


def forms(key, reference, action, move):
    """Whatever a form or a request could say to name an item."""
    seen = signing.dumps({"team": "theirs"}, salt=SEEN_SALT)
    naming = {"item": key, "items": key, "id": reference, "ids": [reference], "actions": action, "move": move}
    common = naming | {"seen": seen, "team": "theirs", "text": "Hello", "name": "Mine"}
    return [
        common | {"act": "note", "action": "note", "rank": 2},
        common | {"act": "take", "action": "take", "rank": 1},
    ]


def body_of(response, *echoes):
    assert response.status_code < 500
    text = response.getvalue().decode()
    # What a page showed is signed, but anybody can read it.
    for signed in re.findall(r'data-seen="([^"]+)"', text):
        text += json.dumps(signing.loads(signed, salt=SEEN_SALT))
    text += " ".join(response.headers.values())
    for echo in echoes:
        text = text.replace(str(echo), "")
    return text


def read(visitor, route, address, query):
    """The page, and the answer to a poll from a board that is out of date."""
    client = visitor.program if route in ENDPOINTS else visitor.browser
    response = client.get(address, query)
    echoes = [address.split("/")[-2], *query.values()]
    echoes = [echo for echo in echoes if MARKERS.search(str(echo))]
    text = body_of(response, *echoes)
    if "data-stamp" in text:
        text += body_of(client.get(address, query, headers={"Board-Stamp": "0-0-0"}), *echoes)
    return response.status_code, text


@pytest.fixture(params=list(QUEUES))
def scene(request, admin, client_of, time_machine):
    queue = queues()[request.param]
    people = [User.objects.create_user(name, roles=[queue.role, Role.MANAGER]) for name in ("colleague", "outsider")]
    team("theirs", "desk", "Okapi", people[0], queue=queue.name, name="Zebras")
    team("ours", "desk", "Ours", people[1], queue=queue.name)
    secrets = set_the_scene(queue, people[0], admin)
    secrets.once_ours = lose_an_item_to_them(queue, *people, time_machine)
    # With the clock stopped, nothing that the colleague leaves in a cache expires.
    time_machine.move_to(timezone.now() + timedelta(seconds=1), tick=False)
    return queue, secrets, *(Visitor(client_of(person), program(person)) for person in people)


@pytest.fixture
def time_machine(time_machine, same_day_every_time):
    time_machine.move_to(timezone.now())
    return time_machine


def test_nothing_shows_or_changes_another_teams_items(scene):
    queue, secrets, colleague, outsider = scene
    found_by_the_colleague, leaks = {}, {}
    for route in routes_about(queue):
        for address in addresses(route, secrets):
            is_about_items = "*" not in route and (queue.name in route or "overview" in route)
            for query in queries(secrets) if is_about_items else queries(secrets)[:4]:
                status, text = read(colleague, route, address, query)
                found_by_the_colleague.setdefault(route, set()).update(MARKERS.findall(text.lower()))
                if found := MARKERS.findall(read(outsider, route, address, query)[1]):
                    leaks[f"{address}?{urlencode(query)}"] = set(found)
                if status != 200 and not query:
                    break
    assert leaks == {}

    board, api = f"/{queue.name}/", f"/api/v1/queues/{queue.name}/"
    assert found_by_the_colleague[board] >= {"quagga", "okapi", "tapir", "narwhal", "axolotl", "pangolin"}
    naming = [f"{board}changes/", f"{board}results/", api, f"{api}changes/", f"{api}moves/", f"/api/v1{board}"]
    if queue.name == "orders":
        naming += ["/overview/", "/overview/weeks/*/", "/overview/forecasts/*/"]
    if queue.name == "tickets":
        naming.append("/tickets/labels/")
    assert [route for route in naming if "quagga" not in found_by_the_colleague[route]] == []
    assert "tapir" in found_by_the_colleague[f"/api/v1{board}*/"]

    before = what_was_done(queue)
    assert differences_from_nothing(queue, secrets, outsider) == {}
    assert what_was_done(queue) == before
    assert {f"{board}actions/", f"{board}moves/undo/", f"{api}changes/"} <= {
        *differences_from_nothing(queue, secrets, colleague)
    }
    assert what_was_done(queue) != before


def differences_from_nothing(queue, secrets, visitor):
    """The routes that answer otherwise about the other team's things than about things that don't exist."""
    real = (secrets.key, secrets.reference, secrets.action, secrets.move)
    absent = (NO_KEY, NO_ID, NO_KEY, NO_KEY)
    different = {}
    for route in routes_about(queue):
        said = answers(visitor, route, real)
        # Each press of Next takes another item, whatever it is sent.
        if MARKERS.search(str(said)) or (not route.endswith("/next/") and said != answers(visitor, route, absent)):
            different[route] = said
    return different


def answers(visitor, route, things):
    responses = []
    for thing in things if "*" in route else things[:1]:
        address = route.replace("*", str(thing))
        for form in forms(*things):
            client = visitor.program if route in ENDPOINTS else visitor.browser
            responses.append(client.post(address, form))
        if route in ENDPOINTS:
            responses.append(visitor.program.delete(address))
    if route in ENDPOINTS and "*" in route:
        responses.append(visitor.program.get(route.replace("*", things[1])))
    echo = rf"\d+|{things[1]}"
    said = []
    for response in responses:
        assert response.status_code < 500
        is_json = response.get("Content-Type") == "application/json"
        text = response.text if is_json else " ".join(MARKERS.findall(body_of(response, things[1])))
        said.append(f"{response.status_code} {re.sub(echo, '', text)}")
    return said


def what_was_done(queue):
    theirs = queue.schema.items.filter(reference__startswith="QUAGGA")
    keys = theirs.values_list("pk", flat=True)
    records = [model.objects.filter(queue=queue.name, item__in=keys) for model in (Action, Move)]
    return [list(found.values()) for found in (theirs, *records)]
