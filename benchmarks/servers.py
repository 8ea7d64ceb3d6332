"""A throwaway installation's real processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

from benchmarks.harness import Installation

SECONDS_TO_START = 120


@contextmanager
def serving(site: Installation) -> Iterator[int]:
    """One process on SQLite, and those of the compose file on PostgreSQL. It yields the port."""
    port = _free_port()
    env = os.environ | site.environment
    manage = [sys.executable, str(site.checkout / "manage.py")]
    commands = [[*manage, "serve", f"--port={port}"]]
    if site.database_url:
        redis_port = _free_port()
        env["REDIS_URL"] = f"redis://127.0.0.1:{redis_port}/0"
        commands[0].append("--processes=2")
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis_port), "--save", ""]
        commands += [redis, [*manage, "worker"], [*manage, "scheduler"]]
    with ExitStack() as running:
        log = running.enter_context((site.folder / "log").open("w"))
        for command in commands:
            process = subprocess.Popen(
                command, cwd=site.checkout, env=env, stdout=log, stderr=log, process_group=0
            )
            running.callback(process.wait)
            running.callback(os.killpg, process.pid, signal.SIGKILL)
        if not _becomes_healthy(port):
            raise SystemExit((site.folder / "log").read_text())
        yield port


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _becomes_healthy(port: int) -> bool:
    for _ in range(SECONDS_TO_START):
        with suppress(OSError):
            address = f"http://127.0.0.1:{port}/health/?all"
            build_opener(ProxyHandler({})).open(address, timeout=10).close()
            return True
        time.sleep(1)
    return False
