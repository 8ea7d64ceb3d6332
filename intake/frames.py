"""Moving frames in and out of tables without model instances, which would cost ten times as much.

In a frame, a time is whole seconds since 1970, JSON is a dict, and a blank is NaN.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection, models
from django.db.models.functions import Cast
from psycopg2.extras import execute_batch, execute_values

CHUNK = 2000


class Seconds(models.Func):
    """Converting in the database is several times faster than building a datetime for each cell."""

    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    output_field = models.BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "CAST(strftime('%%%%s', substr(%(expressions)s, 1, 19)) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def chunks(rows: Any) -> Iterator[Any]:
    """Slices of a list or frame, small enough for one statement and for a short transaction."""
    return (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))


def read(queryset: models.QuerySet[Any], names: Sequence[str]) -> pd.DataFrame:
    """The named fields, indexed by primary key."""
    fields = [_field(queryset.model, name) for name in names]
    sql, parameters = queryset.values_list("pk", *map(_selected, fields)).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        keys, *columns = list(zip(*cursor.fetchall(), strict=True)) or [()] * (len(fields) + 1)
    index = pd.Index(keys, dtype="int64")
    return pd.DataFrame(
        {field.name: _from_database(field, cells, index) for field, cells in zip(fields, columns, strict=True)}
    )


def read_among(queryset: models.QuerySet[Any], field: str, values: list[Any], names: Sequence[str]) -> pd.DataFrame:
    """The rows whose `field` has one of any number of values, oldest first."""
    # Django refuses to write SQL for an empty list, and no row has a negative key.
    parts = [queryset.filter(**{f"{field}__in": chunk}) for chunk in chunks(values)] or [queryset.filter(pk=-1)]
    return pd.concat([read(part, names) for part in parts]).sort_index()


def insert(model: type[models.Model], rows: pd.DataFrame) -> None:
    """Skips rows that are already there, so that a chunk is safe to write twice."""
    table, columns, values = _for_database(model, rows)
    into = f"INSERT INTO {table} ({', '.join(columns)}) VALUES"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            execute_values(cursor, f"{into} %s ON CONFLICT DO NOTHING", values, page_size=CHUNK)
        else:
            cursor.executemany(f"{into} ({', '.join(['%s'] * len(columns))}) ON CONFLICT DO NOTHING", values)


def update(model: type[models.Model], rows: pd.DataFrame) -> None:
    """Sets the frame's columns on the rows whose primary keys are its index."""
    table, columns, values = _for_database(model, rows)
    sql = f"UPDATE {table} SET {', '.join(f'{column} = %s' for column in columns)} WHERE id = %s"
    keyed = [(*row, key) for row, key in zip(values, rows.index.tolist(), strict=True)]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            execute_batch(cursor, sql, keyed, page_size=CHUNK)
        else:
            cursor.executemany(sql, keyed)


def _field(model: type[models.Model], name: str) -> models.Field:
    return next(field for field in model._meta.concrete_fields if field.name == name)


def _selected(field: models.Field) -> Any:
    if isinstance(field, models.DateTimeField):
        return Seconds(field.name)
    return Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.name


def _from_database(field: models.Field, cells: tuple[Any, ...], index: pd.Index) -> pd.Series:
    if isinstance(field, models.JSONField):
        return pd.Series(json.loads(f"[{','.join(cells)}]"), index, dtype=object)
    if isinstance(field, models.CharField):
        return pd.Series([cell or np.nan for cell in cells], index, dtype=object)
    whole = not field.null and not isinstance(field, models.DateTimeField | models.FloatField)
    return pd.Series(np.array(cells, dtype=np.int64 if whole else float), index)


def _for_database(model: type[models.Model], rows: pd.DataFrame) -> tuple[str, list[str], list[tuple[Any, ...]]]:
    quote = connection.ops.quote_name
    fields = [_field(model, name) for name in rows]
    values = list(zip(*(_cells(field, rows[field.name]) for field in fields), strict=True))
    return quote(model._meta.db_table), [quote(field.column) for field in fields], values


def _cells(field: models.Field, column: pd.Series) -> list[Any]:
    if isinstance(field, models.JSONField):
        return [json.dumps(cell, ensure_ascii=False) for cell in column]
    if isinstance(field, models.DateTimeField):
        # UTC in the spelling that Django stores in SQLite, which compares times as text.
        column = pd.to_datetime(column.astype(float), unit="s").dt.strftime("%Y-%m-%d %H:%M:%S")
    blank = "" if isinstance(field, models.CharField) else None
    return list(column.astype(object).where(column.notna(), blank))
