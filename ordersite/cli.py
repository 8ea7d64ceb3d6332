"""The entry point behind `./run`, `ordersite` and `python manage.py`."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

DEVELOPERS_TOOLS = {"test": "pytest", "benchmark": "benchmarks"}


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith(("--host", "--port")):
        arguments.insert(0, "serve")
    command, *options = arguments
    # These must not touch the real data folder, so they are settled before the settings load.
    if command in DEVELOPERS_TOOLS:
        checkout = Path(__file__).resolve().parent.parent
        tool = [sys.executable, "-m", DEVELOPERS_TOOLS[command], *options]
        sys.exit(subprocess.call(tool, cwd=checkout))
    if command == "demo":
        os.environ["ORDERSITE_DEMO"] = "true"
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    _set_up_django()
    execute_from_command_line(["ordersite", *arguments])


def _set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "ordersite.settings"
    # Imports make no garbage, and searching them for some took a fifth of a short command's time.
    gc.disable()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    gc.freeze()
    gc.enable()
