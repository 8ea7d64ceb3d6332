"""Real processes, each on a port and in a folder of its own."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
import redis
from django.conf import settings
from django.db import connection

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def eventually(check, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return result


class Installation:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        self.env["ORDERSITE_DATA_DIR"] = str(folder / "data")

    def run(self, *arguments):
        command = [*MANAGE, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )

    def start(self, *arguments, until=""):
        """Returns the match of `until` in what the process prints."""
        log = self.folder / f"{arguments[0]}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*MANAGE, *arguments], env=self.env, stdout=output, stderr=output, start_new_session=True
            )
        self.started.append(process)

        def printed():
            assert process.poll() is None, log.read_text()
            return re.search(until, log.read_text(), re.DOTALL)

        return eventually(printed)

    def stop(self):
        for process in self.started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Visitor:
    """Just enough of a browser to send forms."""

    def __init__(self, address):
        self.address, self.cookies = address, CookieJar()
        self.opener = build_opener(HTTPCookieProcessor(self.cookies), ProxyHandler({}))

    def get(self, path, data=None):
        with self.opener.open(self.address + path, data, timeout=60) as response:
            return response.read().decode()

    def submit(self, page, action=None, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(page))[1]
        return self.get(action or page, urlencode(fields | {"csrfmiddlewaretoken": token}).encode())


@pytest.fixture
def installation(tmp_path):
    made = Installation(tmp_path)
    yield made
    made.stop()


@pytest.fixture
def redis_server(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        process.url = f"redis://127.0.0.1:{port}/0"

        def answers():
            with contextlib.suppress(redis.ConnectionError), redis.from_url(process.url) as client:
                return client.ping()

        eventually(answers)
        yield process
        process.kill()


@pytest.fixture
def full_size(transactional_db, redis_server, installation):
    """An installation on Redis whose database is the one that the test itself uses."""
    installation.env |= {"REDIS_URL": redis_server.url, "ORDERSITE_DATA_DIR": str(settings.DATA_DIR)}
    if settings.DATABASE_URL:
        url = urlsplit(settings.DATABASE_URL)._replace(path=connection.settings_dict["NAME"])
        installation.env["DATABASE_URL"] = url.geturl()
    return installation
