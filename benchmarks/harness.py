"""Throwaway installations, and measurements that each get a process of their own."""

import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django
import psycopg2

SQLITE = "SQLite"
POSTGRESQL = "PostgreSQL"
CHECKOUT = Path(__file__).parents[1]
RELEASED_COMMIT = "022a2a0"
"""Version 0.1.0, the peer of benchmarks that have no other."""


@dataclass(frozen=True)
class Measured:
    result: Any
    seconds: float
    megabytes: float
    """The most that the whole process held."""


@dataclass(frozen=True)
class Installation:
    folder: Path
    database_url: str
    checkout: Path = CHECKOUT
    """Whose code runs it."""

    @property
    def environment(self) -> dict[str, str]:
        storage = {"DATABASE_URL": self.database_url, "ORDERSITE_DATA_DIR": str(self.folder)}
        return storage | {"REDIS_URL": "", "ORDERSITE_URL": "", "ORDERSITE_TIME_ZONE": "UTC"}

    def measure(self, function: str, *arguments: object) -> Measured:
        """Calls `module.function` in a fresh process, once Django has started there."""
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(self._measure, function, arguments).result()

    def command(self, *arguments: object, checkout: Path = CHECKOUT) -> Measured:
        """Runs one of Ordersite's commands, from start-up to exit. The result is what it prints."""
        command = [sys.executable, str(checkout / "manage.py"), *map(str, arguments)]
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
            start = time.perf_counter()
            # Celery puts the working folder first on the path,
            # so its packages are the ones that run.
            process = subprocess.Popen(
                command,
                cwd=checkout,
                env=os.environ | self.environment,
                stdout=output,
                stderr=messages,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            messages.seek(0)
            if process.returncode:
                raise RuntimeError(f"{arguments[0]} failed: {messages.read()}")
            return Measured(output.read(), seconds, usage.ru_maxrss / 2**10)

    def _measure(self, function: str, arguments: tuple[object, ...]) -> Measured:
        os.chdir(self.checkout)
        sys.path.insert(0, str(self.checkout))
        os.environ.update(self.environment, DJANGO_SETTINGS_MODULE="ordersite.settings")
        django.setup()
        import_module("operations.database").prepare()
        module, _, name = function.rpartition(".")
        call = getattr(import_module(module), name)
        start = time.perf_counter()
        result = call(*arguments)
        return Measured(result, time.perf_counter() - start, _peak_megabytes())


def databases() -> list[str]:
    return [SQLITE, POSTGRESQL] if os.environ.get("DATABASE_URL") else [SQLITE]


@contextmanager
def installation(database: str, checkout: Path = CHECKOUT) -> Iterator[Installation]:
    """On PostgreSQL it gets a database of its own, beside the one that DATABASE_URL names."""
    with tempfile.TemporaryDirectory(prefix="ordersite-benchmark-") as folder:
        if database == SQLITE:
            yield Installation(Path(folder), "", checkout)
            return
        url = urlsplit(os.environ["DATABASE_URL"])
        name = f"benchmark_{secrets.token_hex(4)}"
        with closing(psycopg2.connect(os.environ["DATABASE_URL"])) as server:
            server.autocommit = True
            server.cursor().execute(f"CREATE DATABASE {name}")
            try:
                address = f"{url.scheme}://{url.netloc}/{name}?{url.query}"
                yield Installation(Path(folder), address, checkout)
            finally:
                server.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def released() -> Iterator[Path]:
    """A checkout of the released version, from this repository's history.

    It needs an installation of its own.
    """
    archive = subprocess.run(
        ["git", "archive", RELEASED_COMMIT], cwd=CHECKOUT, capture_output=True, check=True
    )
    with tempfile.TemporaryDirectory(prefix="ordersite-released-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def median_seconds(action: Callable[[], object], times: int) -> float:
    durations = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        durations.append(time.perf_counter() - start)
    return sorted(durations)[times // 2]


def _peak_megabytes() -> float:
    # On Linux, getrusage would include what the parent held when it started this process.
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
