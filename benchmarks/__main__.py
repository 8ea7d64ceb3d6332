"""Runs every benchmark, or the named ones, on SQLite, and on PostgreSQL if DATABASE_URL is set."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.harness import databases

HERE = Path(__file__).parent
# A benchmark is a module with a `run(database)` that yields lines.
MODULES = {
    path.stem: ".".join(path.relative_to(HERE.parent).with_suffix("").parts)
    for path in sorted(HERE.rglob("[!_]*.py"))
    if "\ndef run(database" in path.read_text()
}
NAMES = list(MODULES)

parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"There is no benchmark {unknown.pop()!r}.")
for name in names:
    for database in databases():
        for line in import_module(MODULES[name]).run(database):
            print(f"{name}, {database}: {line}", flush=True)
