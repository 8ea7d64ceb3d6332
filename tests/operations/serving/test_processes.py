import re
import socket
import stat

import pytest

from tests.helpers import PASSWORD, history
from tests.operations.processes import ADDRESS, COMPOSE, FIRST_ADMIN, Visitor, eventually, free_port, query

PREPARING = "still preparing this job"
WORK = {
    **dict.fromkeys(["editor", "support", "sales"], 'class="reference"'),
    "admin": "worked out afterwards",
    "dispatcher": "/shipments/loads/",
    "carrier": "%</b> match",
    "inspector": "Scan an item, or take the next",
    "analyst": "simulated subscribers.csv",
}


def test_a_new_installation_goes_from_nothing_to_a_scored_queue(installation):
    address, link = installation.start("serve", "--port=0", until=FIRST_ADMIN).groups()
    visitor = Visitor(address)
    assert "Upload and preview" in visitor.submit(link, username="first", password1=PASSWORD, password2=PASSWORD)

    history().to_csv(installation.folder / "orders.csv", index=False)
    assert installation.run("load", "orders", installation.folder / "orders.csv").stdout.startswith("1,500 added")
    assert "% of its time used" in visitor.read("/orders/")

    visitor.submit("/models/orders/", "/models/orders/retrain/")
    eventually(lambda: "Not scored" not in visitor.read("/orders/"))
    assert "Version 1 is published" in visitor.read("/models/orders/")

    installation.started[0].terminate()
    assert installation.started[0].wait(timeout=30) == 0


def test_the_first_start_remembers_its_zone_and_keeps_its_secret_private(installation):
    (installation.folder / "orders.csv").write_text("id,placed_at,due_at\nA,2025-01-01,2025-01-02\n")
    installation.env["ORDERSITE_TIME_ZONE"] = "Asia/Tokyo"
    installation.run("load", "orders", installation.folder / "orders.csv")
    del installation.env["ORDERSITE_TIME_ZONE"]
    assert "T09:00:00+09:00,1,A," in installation.run("rank", "orders", "--at=2025-01-01T09:00").stdout
    assert stat.S_IMODE((installation.folder / "data/secret-key").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["load", "orders", "missing.csv"], {}, "missing.csv could not be read"),
        (["worker"], {}, "REDIS_URL is not set"),
        (["rank", "orders"], {"ORDERSITE_TIME_ZONE": "Mars"}, "Use a name such as"),
        (["rank", "orders"], {"DATABASE_URL": "postgresql:///x?host=/nowhere"}, "database cannot be reached"),
    ],
)
def test_a_refusal_is_one_plain_line_on_standard_error(installation, arguments, env, cause):
    installation.env |= env
    done = installation.run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr


def test_a_port_in_use_is_refused(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in installation.run("--port", taken.getsockname()[1]).stderr


def test_djangos_deployment_checks_are_clean_in_the_compose_setup(installation):
    chosen = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "ORDERSITE_TIME_ZONE": "UTC"}
    for name, value in COMPOSE["services"]["web"]["environment"].items():
        installation.env[name] = re.sub(r"\$\{(\w+):[?-](.*?)\}", lambda own: chosen.get(own[1], own[2]), value)
    assert "no issues (2 silenced)" in installation.output("check", "--deploy", "--fail-level=WARNING")


def test_with_an_https_address_only_the_health_check_is_served_in_the_clear(installation):
    port = free_port()
    installation.env["ORDERSITE_URL"] = "https://orders.localhost"
    installation.start("serve", f"--port={port}", until="Ordersite is at")

    def get(path, **headers):
        return Visitor("").get(f"http://127.0.0.1:{port}{path}", headers=headers, allow_redirects=False)

    assert (get("/health/").status_code, get("/sign-in/").headers["Location"]) == (
        200,
        "https://orders.localhost/sign-in/",
    )
    proxied = get("/sign-in/", **{"X-Forwarded-Proto": "https"})
    assert "Secure" in proxied.headers["Set-Cookie"]
    assert "max-age" in proxied.headers["Strict-Transport-Security"]


def test_it_listens_on_loopback_and_answers_to_no_other_name(installation):
    address = installation.start("serve", "--port=0", until=ADDRESS)[1]
    assert Visitor("").get(f"{address}/sign-in/", headers={"Host": "elsewhere.invalid"}).status_code == 400


def test_the_demo_opens_with_orders_carries_on_when_interrupted_and_never_touches_real_data(installation):
    installation.env["DATABASE_URL"] = "postgresql:///the-real-one?host=/nowhere"
    database = installation.folder / "data/demo/ordersite.sqlite3"

    def start():
        return installation.start("demo", "--port=0", until=rf"{ADDRESS}.*analyst +(\w+)\n").groups()

    address, password = start()
    board = Visitor(address).submit("/sign-in/", username="editor", password=password)
    assert (WORK["editor"] in board, PREPARING in board) == (True, True)
    eventually(lambda: query(database, "SELECT 1 FROM tickets_ticket LIMIT 1"))
    installation.kill()

    address, password = start()
    for username, work in WORK.items():
        visitor = Visitor(address)
        visitor.submit("/sign-in/", username=username, password=password)
        eventually(lambda visitor=visitor: PREPARING not in visitor.read("/"), every=1)
        page = visitor.read("/")
        assert ("Simulated data" in page, work in page, "Not scored" in page) == (True, True, False), username
    assert query(database, "SELECT count(DISTINCT job), count(*) FROM registry_modelversion") == [(5, 5)]
    assert query(database, "SELECT count(*) FROM orders_order")[0][0] > 50_000
    assert "--paper" in Visitor(address).read("/static/css/site.css")
    assert [path.name for path in (installation.folder / "data").iterdir()] == ["demo"]
