"""Moving frames in and out of tables without model instances, which would cost ten times as much.

In a frame, a time is whole seconds since 1970, JSON is a dict or its text, and a blank is NaN.
"""

import io
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection, models
from django.db.models.functions import Cast
from psycopg2.extras import execute_values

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
    fields = [_field(queryset.model, name) for name in names]
    sql, parameters = queryset.values_list("pk", *map(_selected, fields)).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        keys, *columns = list(zip(*cursor.fetchall(), strict=True)) or [()] * (len(fields) + 1)
    index = pd.Index(np.array(keys, dtype=np.int64))
    return pd.DataFrame(
        {field.name: _from_database(field, cells, index) for field, cells in zip(fields, columns, strict=True)},
        index=index,
        copy=False,
    )


def read_among(queryset: models.QuerySet[Any], field: str, values: list[Any], names: Sequence[str]) -> pd.DataFrame:
    """The rows whose `field` has one of the values, oldest first."""
    return read(queryset.filter(**{f"{field}__among": values}), names).sort_index()


def insert(model: type[models.Model], rows: pd.DataFrame) -> None:
    if rows.empty:
        return
    fields = [field for name in rows if not (field := _field(model, name)).null or rows[name].notna().any()]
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


def update(model: type[models.Model], rows: pd.DataFrame) -> None:
    """Sets the frame's columns on the rows whose primary keys are its index."""
    if rows.empty:
        return
    fields, table = [_field(model, name) for name in rows], _quoted(model._meta.db_table)
    names = [_quoted(field.column) for field in fields]
    values = list(zip(*(_cells(field, rows[field.name]) for field in fields), rows.index.tolist(), strict=True))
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
    return next(field for field in model._meta.concrete_fields if field.name == name)


def _selected(field: models.Field) -> Any:
    if isinstance(field, models.DateTimeField):
        return Seconds(field.name)
    return Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.name


def _from_database(field: models.Field, cells: tuple[Any, ...], index: pd.Index) -> pd.Series | np.ndarray:
    if isinstance(field, models.JSONField):
        return pd.Series(json.loads(f"[{','.join(cells)}]"), index, dtype=object)
    if isinstance(field, models.CharField):
        return pd.Series([cell or np.nan for cell in cells], index, dtype=object)
    if isinstance(field, models.BooleanField):
        return np.array(cells, dtype=bool)
    whole = not field.null and not isinstance(field, models.DateTimeField | models.FloatField)
    return np.array(cells, dtype=np.int64 if whole else float)


def _cells(field: models.Field, column: pd.Series) -> list[Any]:
    if isinstance(field, models.JSONField):
        return [cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False) for cell in column.tolist()]
    filled = pd.notna(column.to_numpy())
    cells = np.full(len(column), "" if isinstance(field, models.CharField) else None, dtype=object)
    values = column.to_numpy()[filled]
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
