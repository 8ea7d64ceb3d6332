"""Moving columns in and out of tables without model instances, which would cost ten times as much.

A time is whole seconds since 1970, JSON is a dict or its text, and a blank is NaN.
"""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, cast

import numpy as np
import pandas as pd
from django.db import connection, models
from django.db.models.functions import Cast
from psycopg2.extras import execute_values

from core import lookups
from core.columns import Columns

CHUNK = 5000
SQLITE_PARAMETERS = 999
COPY_NULL = r"\N"
COPY_ESCAPES = [("\\", r"\\"), ("\t", r"\t"), ("\n", r"\n"), ("\r", r"\r")]


class Seconds(models.Func):
    """Converting in the database is several times faster than building a datetime for each cell."""

    template = "FLOOR(DATE_PART('epoch', %(expressions)s))"
    output_field = models.BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "CAST(strftime('%%%%s', substr(%(expressions)s, 1, 19)) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def chunks(rows: Any) -> Iterator[Any]:
    """Slices of a list, an index or a frame, small enough for a short transaction."""
    return (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))


def read(queryset: models.QuerySet[Any], names: Sequence[str]) -> pd.DataFrame:
    """The named fields, indexed by primary key."""
    return read_columns(queryset, names).frame


def read_among(queryset: models.QuerySet[Any], field: str, values: list[Any], names: Sequence[str]) -> pd.DataFrame:
    """The rows whose `field` has one of the values, oldest first."""
    return read(queryset.filter(**{f"{field}__among": values}), names).sort_index()


def read_columns(queryset: models.QuerySet[Any], names: Sequence[str]) -> Columns:
    """The named fields, with the primary keys as keys."""
    fields = [_field(queryset.model, name) for name in names]
    sql, parameters = _select(queryset, fields)
    return _fetch(sql, parameters, fields)


def look_up(model: type[models.Model], field: str, values: Iterable[int | str], names: Sequence[str]) -> Columns:
    """The rows whose `field` has one of the values, oldest first. It is quick enough for a request."""
    sql, fields = _look_up_sql(model, field, tuple(names))
    found = _fetch(sql, [lookups.as_parameter(values, connection)], fields)
    if len(found) <= 1:
        return found
    return found.take(np.argsort(found.keys))


@cache
def _look_up_sql(model: type[models.Model], field: str, names: tuple[str, ...]) -> tuple[str, list[models.Field]]:
    """Building a query takes the ORM five times as long as running it takes the database."""
    fields = [_field(model, name) for name in names]
    sql, _ = _select(model._default_manager.filter(**{f"{field}__among": []}).order_by(), fields)
    return sql, fields


def _select(queryset: models.QuerySet[Any], fields: list[models.Field]) -> tuple[str, Sequence[Any]]:
    return queryset.values_list("pk", *map(_selected, fields)).query.sql_with_params()


def _fetch(sql: str, parameters: Sequence[Any], fields: list[models.Field]) -> Columns:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        rows = cursor.fetchall()
    keys, *columns = zip(*rows, strict=True) if rows else [()] * (len(fields) + 1)
    arrays = {field.name: _from_database(field, cells) for field, cells in zip(fields, columns, strict=True)}
    return Columns(np.array(keys, dtype=np.int64), arrays)


def insert(model: type[models.Model], rows: Columns | pd.DataFrame) -> None:
    if not len(rows):
        return
    fields = [field for name in rows if not (field := _field(model, name)).null or pd.notna(rows[name]).any()]
    into = f"{_quoted(model._meta.db_table)} ({', '.join(_quoted(field.column) for field in fields)})"
    columns = [_cells(field, rows[field.name]) for field in fields]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            text = "\n".join(map("\t".join, zip(*map(_for_copy, fields, columns), strict=True)))
            with connection.wrap_database_errors:
                cursor.copy_expert(f"COPY {into} FROM STDIN", io.BytesIO(text.encode()), size=2**20)
        else:
            # One statement for many rows is faster than one for each.
            cells, row = list(chain.from_iterable(zip(*columns, strict=True))), f"({', '.join(['%s'] * len(fields))})"
            size = SQLITE_PARAMETERS // len(fields) * len(fields)
            for start in range(0, len(cells), size):
                some = cells[start : start + size]
                cursor.execute(f"INSERT INTO {into} VALUES {', '.join([row] * (len(some) // len(fields)))}", some)


def update(model: type[models.Model], rows: Columns | pd.DataFrame) -> None:
    """Sets the columns on the rows whose primary keys are the keys, or a frame's index."""
    if not len(rows):
        return
    keys = rows.keys if isinstance(rows, Columns) else rows.index
    fields, table = [_field(model, name) for name in rows], _quoted(model._meta.db_table)
    names = [_quoted(field.column) for field in fields]
    values = list(zip(*(_cells(field, rows[field.name]) for field in fields), keys.tolist(), strict=True))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            settings = (f"{n} = given.{n}::{field.db_type(connection)}" for n, field in zip(names, fields, strict=True))
            given = f"(VALUES %s) AS given ({', '.join(names)}, id)"
            sql = f"UPDATE {table} SET {', '.join(settings)} FROM {given} WHERE {table}.id = given.id"
            execute_values(cursor, sql, values, page_size=CHUNK)
        else:
            cursor.executemany(f"UPDATE {table} SET {', '.join(f'{n} = %s' for n in names)} WHERE id = %s", values)


def as_json(cells: pd.DataFrame) -> pd.Series:
    """Each row of text as a JSON object without its blanks. A value that repeats is encoded once."""
    columns = []
    for name, column in cells.items():
        codes, values = pd.factorize(column.to_numpy())
        key = f"{encode_basestring(name)}: "
        columns.append(np.array([*(key + encode_basestring(value) for value in values), ""], dtype=object)[codes])
    rows = zip(*columns, strict=True) if columns else [()] * len(cells)
    return pd.Series([f"{{{', '.join(filter(None, row))}}}" for row in rows], index=cells.index, dtype=object)


def _quoted(name: str) -> str:
    return connection.ops.quote_name(name)


def _field(model: type[models.Model], name: str) -> models.Field:
    return cast(models.Field, model._meta.get_field(name))


def _selected(field: models.Field) -> Any:
    if isinstance(field, models.DateTimeField):
        return Seconds(field.name)
    return Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.name


def _from_database(field: models.Field, cells: tuple[Any, ...]) -> np.ndarray:
    if isinstance(field, models.JSONField):
        documents = json.loads(f"[{','.join(cell or 'null' for cell in cells)}]")
        return np.fromiter(documents, object, len(cells))
    if isinstance(field, models.CharField):
        return np.array([cell or np.nan for cell in cells], dtype=object)
    if isinstance(field, models.BooleanField):
        return np.array(cells, dtype=bool)
    whole = not field.null and not isinstance(field, models.DateTimeField | models.FloatField)
    return np.array(cells, dtype=np.int64 if whole else float)


def _cells(field: models.Field, given: np.ndarray | pd.Series) -> list[Any]:
    column = np.asarray(given)
    if isinstance(field, models.JSONField):
        return [cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False) for cell in column.tolist()]
    filled = pd.notna(column)
    cells = np.full(len(column), "" if isinstance(field, models.CharField) else None, dtype=object)
    values = column[filled]
    if isinstance(field, models.DateTimeField):
        # UTC in the spelling that Django stores in SQLite, which compares times as text.
        written = np.datetime_as_string(values.astype(np.int64).astype("datetime64[s]"))
        cells[filled] = "\0".join(written.tolist()).replace("T", " ").split("\0")
    else:
        cells[filled] = (
            values.astype(np.int64) if isinstance(field, models.IntegerField | models.ForeignKey) else values
        )
    return cells.tolist()


def _for_copy(field: models.Field, cells: list[Any]) -> list[str]:
    if not isinstance(field, models.CharField | models.JSONField):
        return [COPY_NULL if cell is None else str(cell) for cell in cells]
    text = "\0".join(cells)
    for character, escape in COPY_ESCAPES:
        text = text.replace(character, escape)
    return text.split("\0")
