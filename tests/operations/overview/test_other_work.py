import pytest
from bs4 import BeautifulSoup

from accounts.models import Role
from queueing.engine.actions import acting
from queueing.engine.actions.acts import Answer
from queueing.engine.queue import queues
from tests.helpers import hours, load_orders, person, team
from tests.operations.overview.conftest import words

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["tickets", "leads"])
def queue(request):
    """Sam has two by name and has taken a third. Kim never signs in."""
    queue = queues()[request.param]
    cells = [("East", "spatel"), ("West", "SPatel"), ("East", ""), ("East", ""), ("West", "Kim"), ("West", "KIM")]
    opened = {queue.schema.opened: hours(-2)}
    rows = [opened | {"id": n, "desk": desk, "assignee": name} for n, (desk, name) in enumerate(cells)]
    load_orders(rows, queue.name)
    sam = person("sam", queue.role, name="Sam Patel", assignee="spatel")
    acting.act(queue, sam, queue.act("take"), [queue.schema.items.get(reference="2").pk], Answer())
    return queue


def page_of(client, address):
    return BeautifulSoup(client.get(address).text, "html.parser")


def shares_seen_by(client, queue):
    """Each is checked against the board that it links to."""
    shares = []
    for row in page_of(client, "/overview/").select(f"#{queue.name} tbody tr"):
        count = int(row.td.text)
        assert len(page_of(client, row.a["href"]).select("#rows .reference")) == count
        shares.append((words(row.th).title(), count))
    return shares


def test_a_manager_sees_how_many_each_team_and_person_has(queue, client_of):
    client = client_of(person("max", Role.MANAGER))
    people = [("Unassigned", 1), ("Sam Patel", 3), ("Kim", 2)]
    assert shares_seen_by(client, queue) == people
    team("east", "desk", "East", queue=queue.name)
    team("both", "desk", "East, West", queue=queue.name)
    assert shares_seen_by(client, queue) == [("Both", 6), ("East", 3), *people]


def test_a_member_sees_only_their_teams_and_other_staff_see_none(queue, client_of, editor):
    manager = person("max", Role.MANAGER)
    team("east", "desk", "East", manager, queue=queue.name)
    team("west", "desk", "West", queue=queue.name)
    assert shares_seen_by(client_of(manager), queue) == [("East", 3), ("Unassigned", 1), ("Sam Patel", 2)]
    assert shares_seen_by(client_of(editor), queue) == []


def test_a_long_list_of_people_is_folded(queue, read):
    load_orders([{"id": f"N{n}", queue.schema.opened: hours(-1), "assignee": f"P{n}"} for n in range(9)], queue.name)
    more = read().select_one(f"#{queue.name} .more a")
    assert more.text == "Show 3 more"
    assert len(read(f"/overview/{more['href']}").select(f"#{queue.name} tbody tr")) == 12
