"""People who poll and move as the board's script does, and a program that writes by API."""

import gzip
import html
import json
import random
import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

CSRF = "a" * 32
MOST_WRITERS = 200
SECONDS_TO_ARRIVE = 5
SECONDS_BETWEEN_MOVES = 30
# As in static/queueing/engine/board/live.js.
SHORTEST_PAUSE = 1
PATIENCE = 10
LONGEST_PAUSE = 5
# As in news.js, beside it.
SECONDS_BETWEEN_NEWS = 5
# Of every ten people, half have the plain board. The others have a filter, a search,
# a later page or an order open.
VIEWS = [
    "",
    "",
    "",
    "",
    "",
    "?is.region=Region+{n}",
    "?view=waiting",
    "?q=product+{n}",
    "?page=2",
    "?item={item}",
]


class Crowd:
    def __init__(self, port: int, passes: dict[str, Any], open_orders: int) -> None:
        self._port = port
        self._passes = passes
        self._open_orders = open_orders
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.pauses: list[float] = []
        self.errors: list[str] = []
        self.moves: set[int] = set()
        self.orders: set[str] = set()
        self.overtaken = 0

    def warm_up(self) -> None:
        """Every process, as the first minutes of a day would."""
        for number in range(20):
            self._write(-1 - number, time.monotonic())
            self._page("", self._passes["admin"], "/orders/")
        self.seconds.clear()

    def visit(self, writes_a_second: int, seconds: int) -> None:
        editors = self._passes["editors"]
        end = time.monotonic() + seconds
        with (
            ThreadPoolExecutor(len(editors) + 1) as people,
            ThreadPoolExecutor(MOST_WRITERS) as program,
        ):
            visits = [people.submit(self._work, number, end) for number in range(len(editors))]
            visits.append(people.submit(self._retrain, end))
            # Writes keep to their timetable however slow the answers are,
            # and are timed from when they were due.
            for number in range(writes_a_second * seconds):
                due = end - seconds + number / writes_a_second
                time.sleep(max(0, due - time.monotonic()))
                visits.append(program.submit(self._write, number, due))
            for visit in visits:
                visit.result()

    def _work(self, number: int, end: float) -> None:
        chance = random.Random(number)
        session = self._passes["editors"][number]
        time.sleep(chance.uniform(0, SECONDS_TO_ARRIVE))
        page = self._page("pages", session, "/orders/")
        view = VIEWS[number % len(VIEWS)]
        url = "/orders/" + view.format(n=number // 2, item=chance.choice(_items(page) or [""]))
        stamp = "none"
        next_move = time.monotonic() + chance.uniform(0, SECONDS_BETWEEN_MOVES)
        # The released version has none.
        has_news = "/orders/news/" in page
        next_news = time.monotonic() + SECONDS_BETWEEN_NEWS
        while time.monotonic() < end:
            if has_news and time.monotonic() > next_news:
                next_news += SECONDS_BETWEEN_NEWS
                self._page("requests for news", session, "/orders/news/")
            began = time.monotonic()
            page = self._page("polls", session, url, stamp) or page
            pause = min(max(SHORTEST_PAUSE, PATIENCE * (time.monotonic() - began)), LONGEST_PAUSE)
            self.pauses.append(pause)
            if began > next_move and len(_items(page)) > 1:
                next_move += SECONDS_BETWEEN_MOVES
                self._move(session, page, chance)
                page = self._page("pages", session, url, "none") or page
            stamp = _attribute(page, "stamp")
            time.sleep(pause)

    def _move(self, session: str, page: str, chance: random.Random) -> None:
        items = _items(page)
        neighbour, item = sorted(chance.sample(items, 2), key=items.index)
        fields = {
            "item": item,
            "neighbour": neighbour,
            "side": "above",
            "seen": _attribute(page, "seen"),
        }
        status, answer = self._send("moves", "/orders/moves/", _headers(session), urlencode(fields))
        if status == HTTPStatus.OK:
            self.moves.add(json.loads(answer)["move"])
        self.overtaken += status == HTTPStatus.CONFLICT

    def _retrain(self, end: float) -> None:
        """A request waits behind the training that is under way, so there always is one."""
        while time.monotonic() < end:
            self._send("", "/models/orders/retrain/", _headers(self._passes["admin"]), "")
            time.sleep(2)

    def _write(self, number: int, due: float) -> None:
        """In turn a new order, an event and a completion."""
        now = datetime.now(UTC)
        known = f"NSO-{number * 7 % self._open_orders:08}"
        new = {
            "id": f"API{number}",
            "placed_at": now,
            "due_at": now + timedelta(days=9),
            "region": "Region 1",
        }
        kind, row = [
            (
                "orders",
                new
                | {"product": "Product 2", "channel": "Channel 3", "quantity": 4, "price": 56.7},
            ),
            ("order_events", {"order_id": known, "at": now, "kind": "declined"}),
            ("orders", {"id": known, "completed_at": now}),
        ][number % 3]
        # A key may make 50 requests a second, so each kind of write has its own.
        key = self._passes["keys"][number % 3]
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        body = json.dumps(row, default=str)
        status, answer = self._send("API writes", f"/api/v1/{kind}/", headers, body, due)
        if status == HTTPStatus.CREATED and kind == "orders":
            self.orders.add(new["id"])
            if json.loads(answer)["probability"] is None or json.loads(answer)["rank"] is None:
                self.errors.append(f"A new order was not scored and ranked: {answer}")

    def _page(self, kind: str, session: str, url: str, stamp: str = "") -> str:
        headers = _headers(session)
        if stamp:
            headers["Board-Stamp"] = stamp
        return self._send(kind, url, headers)[1]

    def _send(
        self,
        kind: str,
        url: str,
        headers: dict[str, str],
        body: str | None = None,
        due: float | None = None,
    ) -> tuple[int, str]:
        start = due or time.monotonic()
        connection = HTTPConnection("127.0.0.1", self._port, timeout=30)
        try:
            connection.request("GET" if body is None else "POST", url, body, headers)
            response = connection.getresponse()
            status = response.status
            content = response.read()
            is_packed = response.getheader("Content-Encoding") == "gzip"
            text = (gzip.decompress(content) if is_packed else content).decode()
        except (OSError, HTTPException) as error:
            status = HTTPStatus.SERVICE_UNAVAILABLE
            text = repr(error)
        finally:
            connection.close()
        if kind:
            self.seconds[kind].append(time.monotonic() - start)
        was_overtaken = status == HTTPStatus.CONFLICT and "just left" in text
        if status >= HTTPStatus.BAD_REQUEST and not was_overtaken:
            self.errors.append(f"{url}: {status} {text[:200]}")
            return status, ""
        return status, text


def _headers(session: str) -> dict[str, str]:
    return {
        "Cookie": f"ordersite_session={session}; ordersite_csrf={CSRF}",
        "X-CSRFToken": CSRF,
        "Accept-Encoding": "gzip",
        "Content-Type": "application/x-www-form-urlencoded",
    }


def _items(page: str) -> list[str]:
    return re.findall(r'<tr id="row-(\d+)"', page)


def _attribute(page: str, name: str) -> str:
    found = re.search(rf'data-{name}="([^"]*)"', page)
    return html.unescape(found[1]) if found else "none"
