"""Copying every table between this installation's database and an SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from psycopg2.extras import execute_values

from background.catalogue import Progress

FILE = "backup"
ROWS_AT_A_TIME = 2000


def to_file(path: Path, progress: Progress) -> None:
    """The file must have the present tables. It gets the database as it stood at one moment."""
    source = connections[DEFAULT_DB_ALIAS]
    with _attached(path), transaction.atomic():
        source.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        _copy(DEFAULT_DB_ALIAS, FILE, progress)


def from_file(path: Path, progress: Progress) -> None:
    """In one transaction, so that a failure changes nothing."""
    with _attached(path):
        _copy(FILE, DEFAULT_DB_ALIAS, progress)


def tables() -> list[type[models.Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


@contextmanager
def _attached(path: Path) -> Iterator[None]:
    described = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[FILE] = connections.configure_settings(described)[DEFAULT_DB_ALIAS]
    try:
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def _copy(source: str, target: str, progress: Progress) -> None:
    operations = connections[target].ops
    # Foreign keys are checked at the end of the transaction, so the order of the tables doesn't matter.
    with transaction.atomic(target), connections[target].cursor() as cursor:
        operations.execute_sql_flush(operations.sql_flush(no_style(), [model._meta.db_table for model in tables()]))
        for model in tables():
            progress(f"Copying {model._meta.verbose_name_plural}")
            _copy_table(model, source, target)
        for statement in operations.sequence_reset_sql(no_style(), tables()):
            cursor.execute(statement)


def _copy_table(model: type[models.Model], source: str, target: str) -> None:
    """Row by row as stored. Saving instances would be slower, and would let defaults and signals change them."""
    connection, fields = connections[target], model._meta.concrete_fields
    quoted = connection.ops.quote_name
    insert = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(quoted(field.column) for field in fields)})"
    stored = model._base_manager.using(source).order_by("pk").values_list(*(field.attname for field in fields))
    # A model version is one row of a megabyte or more.
    size = ROWS_AT_A_TIME if stored.count() > ROWS_AT_A_TIME * 10 else ROWS_AT_A_TIME // 100
    rows = (
        [field.get_db_prep_save(value, connection) for field, value in zip(fields, row, strict=True)]
        for row in stored.iterator(size)
    )
    with connection.cursor() as cursor:
        while some := list(islice(rows, size)):
            if connection.vendor == "postgresql":
                execute_values(cursor, f"{insert} VALUES %s", some, page_size=size)
            else:
                cursor.executemany(f"{insert} VALUES ({', '.join(['%s'] * len(fields))})", some)
