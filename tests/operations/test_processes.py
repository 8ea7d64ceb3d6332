import re
import socket
import stat

import pytest

from tests.helpers import PASSWORD, history
from tests.operations.processes import ADDRESS, FIRST_ADMIN, Visitor, eventually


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


def test_the_demo_serves_a_trained_queue_and_never_touches_real_data(installation):
    installation.env["DATABASE_URL"] = "postgresql:///the-real-one?host=/nowhere"
    address, password = installation.start("demo", "--port=0", until=rf"{ADDRESS}.*editor +(\w+)\n.*Inspector").groups()
    page = Visitor(address).submit("/sign-in/", username="editor", password=password)
    assert "Simulated data" in page
    assert (len(re.findall('class="reference"', page)), "Not scored" in page) == (50, False)
    assert [path.name for path in (installation.folder / "data").iterdir()] == ["demo"]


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
