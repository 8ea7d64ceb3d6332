"""Runs every benchmark, or the named ones: on SQLite, and also on PostgreSQL if DATABASE_URL is set."""

import argparse
from importlib import import_module

from benchmarks.harness import databases

NAMES = ["loading", "board", "crowd", "tickets", "matching", "thresholds", "builder"]

parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"There is no benchmark {unknown.pop()!r}.")
for name in names:
    for database in databases():
        for line in import_module(f"benchmarks.{name}").run(database):
            print(f"{name}, {database}: {line}", flush=True)
