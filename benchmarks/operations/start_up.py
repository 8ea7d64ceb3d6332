"""How long the commands take that have next to nothing to do, against the released version."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import CHECKOUT, Installation, installation, median_seconds, released

COMMANDS = ["--help", "status", "configure orders"]
TIMES = 7
TARGET = 3


def run(database: str) -> Iterator[str]:
    with (
        released() as old_checkout,
        installation(database) as new_site,
        installation(database) as old_site,
        tempfile.TemporaryDirectory() as bytecode,
    ):
        # The first run makes the database, and the compiled files that an installed copy has.
        _call("status", new_site, CHECKOUT, bytecode)
        _call("status", old_site, old_checkout, bytecode)
        for command in COMMANDS:
            new = median_seconds(partial(_call, command, new_site, CHECKOUT, bytecode), TIMES)
            old = median_seconds(partial(_call, command, old_site, old_checkout, bytecode), TIMES)
            yield (
                f"{command} in {new:.2f} s; released version {old:.2f} s; "
                f"{old / new:.1f}× faster (target: {TARGET}×)"
            )


def _call(command: str, site: Installation, checkout: Path, bytecode: str) -> None:
    compiling = {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(
        [sys.executable, "manage.py", *command.split()],
        cwd=checkout,
        env=os.environ | site.environment | compiling,
        capture_output=True,
        check=False,
    )
    # Status fails while no worker is running, but only after it has printed its answer.
    assert done.stdout, done.stderr
