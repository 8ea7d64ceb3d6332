"""Moving rows between PostgreSQL and an SQLite file, spelt as Django stores them in each."""

import csv
import io
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, models

MANY_ROWS = 20_000
ROWS_AT_A_TIME = 2000
LARGE_ROWS_AT_A_TIME = 20
"""For a short table, such as that of model versions, whose rows can be a megabyte or more."""
NULL = f"null-{secrets.token_hex(4)}"
"""Stands for no value in COPY. The usual mark could be somebody's text."""

AS_SQLITE_STORES_IT = {
    "BooleanField": "{}::int",
    "DateTimeField": (
        "replace(to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')"
    ),
    "GenericIPAddressField": "host({})",
    "JSONField": "{}::text",
    "UUIDField": "replace({}::text, '-', '')",
}

# An index that stands for a primary key or a unique constraint stays.
REBUILDABLE = """
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index
    WHERE indrelid = ANY(%(tables)s::regclass[])
        AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
    UNION ALL
    SELECT
        format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format(
            'ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
            conrelid::regclass, conname, pg_get_constraintdef(oid)
        )
    FROM pg_constraint
    WHERE conrelid = ANY(%(tables)s::regclass[]) AND contype = 'f'
"""


class CsvStream:
    """Rows as a file that COPY can read, so the server stores some while more are written."""

    def __init__(self, rows: sqlite3.Cursor) -> None:
        self._rows = rows

    def read(self, size: int) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        length = 0
        for row in self._rows:
            length += writer.writerow(row)
            if length >= size:
                break
        return text.getvalue()


def copy_out(model: type[models.Model], file: sqlite3.Connection) -> None:
    fields = model._meta.concrete_fields
    values = []
    for field in fields:
        conversion = AS_SQLITE_STORES_IT.get(field.get_internal_type(), "{}")
        values.append(conversion.format(_column(field)))
    placeholders = ", ".join("?" for _ in fields)
    insert = f"INSERT INTO {_table(model)} ({_columns(model)}) VALUES ({placeholders})"

    is_long = model._base_manager.order_by()[MANY_ROWS:].exists()
    size = ROWS_AT_A_TIME if is_long else LARGE_ROWS_AT_A_TIME
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(values)} FROM {_table(model)}")
        while rows := cursor.fetchmany(size):
            file.executemany(insert, rows)


def copy_in(model: type[models.Model], file: sqlite3.Connection) -> None:
    values = []
    for field in model._meta.concrete_fields:
        value = _column(field)
        if isinstance(field, models.BinaryField):
            value = rf"'\x' || hex({value})"
        if field.null:
            value = f"iif({_column(field)} IS NULL, '{NULL}', {value})"
        values.append(value)
    rows = file.execute(f"SELECT {', '.join(values)} FROM {_table(model)}")
    copy = f"COPY {_table(model)} ({_columns(model)}) FROM STDIN (FORMAT csv, NULL '{NULL}')"
    with connection.cursor() as cursor:
        cursor.copy_expert(copy, CsvStream(rows), size=2**16)


@contextmanager
def indexes_set_aside(tables: list[str]) -> Iterator[None]:
    """For a transaction. Indexes and foreign keys are quicker built once than kept up by row."""
    with connection.cursor() as cursor:
        cursor.execute(REBUILDABLE, {"tables": tables})
        statements = cursor.fetchall()
        for drop, _ in statements:
            cursor.execute(drop)
        yield
        for _, create in statements:
            cursor.execute(create)


def _table(model: type[models.Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def _columns(model: type[models.Model]) -> str:
    return ", ".join(map(_column, model._meta.concrete_fields))


def _column(field: models.Field) -> str:
    return connection.ops.quote_name(field.column)
