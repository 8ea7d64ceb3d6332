"""How soon a new demo shows a board of orders, against the released version."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.harness import CHECKOUT, SQLITE, installation, released

TARGET = 4
SECONDS_BETWEEN_LOOKS = 1
LONGEST_WAIT = 600


@dataclass(frozen=True)
class Waits:
    """In seconds from the command."""

    for_the_board: float
    for_the_scores: float


def run(database: str) -> Iterator[str]:
    if database != SQLITE:
        yield "the demo always runs on SQLite"
        return
    new = _waits(CHECKOUT)
    with released() as old_checkout:
        old = _waits(old_checkout)
    yield (
        f"a ranked board of orders after {new.for_the_board:.1f} s; released version "
        f"{old.for_the_board:.1f} s; {old.for_the_board / new.for_the_board:.1f}× sooner "
        f"(target: {TARGET}×)"
    )
    yield (
        f"with the model's scores after {new.for_the_scores:.1f} s; "
        f"{old.for_the_scores / new.for_the_scores:.1f}× sooner"
    )


def _waits(checkout: Path) -> Waits:
    start = time.perf_counter()
    with _demo(checkout) as (address, password), requests.Session() as editor:
        editor.trust_env = False
        editor.get(f"{address}/sign-in/")
        token = editor.cookies["ordersite_csrf"]
        sign_in = {"username": "editor", "password": password, "csrfmiddlewaretoken": token}
        board = editor.post(f"{address}/sign-in/", sign_in).text
        assert 'class="reference"' in board
        for_the_board = time.perf_counter() - start
        while "No model is published" in board or "Not scored" in board:
            assert time.perf_counter() - start < LONGEST_WAIT
            time.sleep(SECONDS_BETWEEN_LOOKS)
            board = editor.get(f"{address}/orders/").text
        return Waits(for_the_board, time.perf_counter() - start)


@contextmanager
def _demo(checkout: Path) -> Iterator[tuple[str, str]]:
    """Yields its address and its password."""
    with installation(SQLITE) as site:
        process = subprocess.Popen(
            [sys.executable, "manage.py", "demo", "--port=0"],
            cwd=checkout,
            env=os.environ | site.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            process_group=0,
        )
        try:
            printed = ""
            for line in process.stdout or []:
                printed += line
                if "analyst" in line:
                    break
            [address] = re.findall(r"http://[\d.:]+", printed)
            yield address, printed.split()[-1]
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
