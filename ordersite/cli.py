"""The entry point behind `./run`, `ordersite` and `python manage.py`."""

import os
import subprocess
import sys
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith(("--host", "--port")):
        arguments.insert(0, "serve")
    # These must not touch the real data folder, so they are settled before the settings load.
    if module := {"test": "pytest", "benchmark": "benchmarks"}.get(arguments[0]):
        checkout = Path(__file__).resolve().parent.parent
        sys.exit(subprocess.call([sys.executable, "-m", module, *arguments[1:]], cwd=checkout))
    if arguments[0] == "demo":
        os.environ["ORDERSITE_DEMO"] = "true"
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    os.environ["DJANGO_SETTINGS_MODULE"] = "ordersite.settings"
    try:
        import ordersite.settings  # noqa: F401, PLC0415
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line(["ordersite", *arguments])
