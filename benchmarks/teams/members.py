"""What the `teams` benchmark times."""

from collections import defaultdict
from functools import partial
from itertools import cycle
from statistics import median

from django.test import Client

from accounts.models import Role, people_with
from benchmarks.queues.office import Office, browser_of, seconds_of
from queueing.engine.live import owner
from queueing.engine.teams.models import Team
from queueing.engine.teams.scope import scope_of
from queueing.orders.queue import orders

REGIONS = 25
TURNS = 60
TURNS_BETWEEN_RANKINGS = 6


def divide(teams: int) -> None:
    """Shares the regions and the editors out among so many teams."""
    Team.objects.all().delete()
    editors = list(people_with(Role.DUTY_EDITOR))
    for number in range(teams):
        team = Team.objects.create(
            reference=f"team{number}",
            queue=orders.name,
            attribute="region",
            value=", ".join(f"Region {region}" for region in range(number, REGIONS, teams)),
            revision=0,
        )
        team.members.set(editors[number::teams])


def costs(teams: int) -> dict[str, float]:
    """As times the floor. The editors take turns, so no team's list is left over from before."""
    divide(teams)
    office = Office(orders.name)
    editors = cycle([(editor, browser_of(editor)) for editor in people_with(Role.DUTY_EDITOR)])
    write = partial(office.write_new, {"region": "Region 1", "product": "Product 2"})
    write()
    seconds = defaultdict(list)
    for turn in range(TURNS):
        editor, browser = next(editors)
        if turn % TURNS_BETWEEN_RANKINGS == 0:
            owner.FRESH_FOR += 1
            seconds["the board, ranked afresh"].append(seconds_of(partial(_poll, browser, "none")))
        seconds["floor"].append(seconds_of(office.trivial_request))
        seconds["a new order"].append(seconds_of(write))
        seconds["the board after a write"].append(seconds_of(partial(_poll, browser, "none")))
        stamp = str(orders.live.stamp())
        seconds["a poll with no news"].append(seconds_of(partial(_poll, browser, stamp)))
        item = int(orders.live.current().within(scope_of(editor, orders)).main.keys[turn])
        seconds["an action"].append(seconds_of(partial(_note, browser, item)))
    floor = median(seconds.pop("floor"))
    return {case: median(took) / floor for case, took in seconds.items()}


def _poll(browser: Client, stamp: str) -> None:
    assert browser.get("/orders/", headers={"Board-Stamp": stamp}).status_code in (200, 204)


def _note(browser: Client, item: int) -> None:
    answer = browser.post("/orders/actions/", {"act": "note", "items": item, "text": "Chased"})
    assert answer.json()["items"] == [item]
