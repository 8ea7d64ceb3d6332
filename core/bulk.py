"""Moving columns in and out of tables without model instances, which would cost ten times as much.

A time is whole seconds since 1970, JSON is a dict or its text, and a blank is NaN.
"""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, Protocol, Self, TypeVar, cast

import numpy as np
import pandas as pd
from django.db import connection, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.functions import Cast
from django.db.models.sql.compiler import SQLCompiler
from psycopg2.extras import execute_values

from core import lookups
from core.columns import ROWS_IN_A_BLOCK, Columns
from core.garbage import collector_paused

CHUNK = 5000
MOST_PARAMETERS = 999
"""In one statement, on SQLite."""
COPY_NULL = r"\N"
COPY_ESCAPES = [("\\", r"\\"), ("\t", r"\t"), ("\n", r"\n"), ("\r", r"\r")]

Model = type[models.Model]
Cell = str | float | None
"""As the database's driver takes it."""
Row = dict[str, Any]
"""One row's values by field, with None for a blank."""


class Sliceable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Self: ...


Rows = TypeVar("Rows", bound=Sliceable)


class Seconds(models.Func):
    """Converting in the database is several times faster than building a datetime for each cell."""

    template = "FLOOR(DATE_PART('epoch', %(expressions)s))"
    output_field = models.BigIntegerField()

    def as_sqlite(
        self,
        compiler: SQLCompiler,
        connection: BaseDatabaseWrapper,
        **context: Any,
    ) -> Any:
        template = "CAST(strftime('%%%%s', substr(%(expressions)s, 1, 19)) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def chunks(rows: Rows, size: int | None = None) -> Iterator[Rows]:
    """Slices of a list, an array or a frame, small enough for a short transaction."""
    size = size or CHUNK
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def read(queryset: models.QuerySet, names: Sequence[str]) -> pd.DataFrame:
    """The named fields, indexed by primary key."""
    return read_columns(queryset, names).frame


def read_among(
    queryset: models.QuerySet,
    field: str,
    values: Iterable[int | str],
    names: Sequence[str],
) -> pd.DataFrame:
    """The rows whose `field` has one of the values, oldest first."""
    return read(queryset.filter(**{f"{field}__among": values}), names).sort_index()


def read_columns(
    queryset: models.QuerySet, names: Sequence[str], *, decode: bool = True
) -> Columns:
    """The named fields, with the primary keys as keys. JSON that is not decoded stays as text."""
    fields = _fields(queryset.model, names)
    sql, parameters = _select(queryset, fields)
    return _fetch(sql, parameters, fields, decode)


def look_up(
    model: Model,
    field: str,
    values: Iterable[int | str],
    names: Sequence[str],
    *,
    decode: bool = True,
) -> Columns:
    """The rows whose `field` has one of the values, oldest first. It is quick for one row."""
    sql, fields = _look_up_sql(model, field, tuple(names))
    found = _fetch(sql, [lookups.as_parameter(values, connection)], fields, decode)
    if len(found) <= 1:
        return found
    return found.take(np.argsort(found.keys))


def insert(model: Model, rows: Columns | pd.DataFrame) -> None:
    if not len(rows):
        return
    fields = []
    for field in _fields(model, rows):
        if not (field.null and pd.isna(rows[field.name]).all()):
            fields.append(field)
    names = ", ".join(_quoted(field.column) for field in fields)
    into = f"{_quoted(model._meta.db_table)} ({names})"
    columns = [_cells(field, rows[field.name]) for field in fields]
    if connection.vendor == "postgresql" and len(rows) > 1:
        _copy(into, fields, columns)
    else:
        _insert_values(into, columns)


def update(model: Model, rows: Columns | pd.DataFrame) -> None:
    """Sets the columns on the rows whose primary keys are the keys, or a frame's index."""
    if not len(rows):
        return
    keys = rows.keys if isinstance(rows, Columns) else rows.index
    fields = _fields(model, rows)
    columns = [_cells(field, rows[field.name]) for field in fields]
    values = list(zip(*columns, keys.tolist(), strict=True))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and len(rows) > 1:
            execute_values(cursor, _update_from_values(model, fields), values, page_size=CHUNK)
        else:
            cursor.executemany(f"{_update(model, fields)} WHERE id = %s", values)


def update_alike(model: Model, keys: Iterable[int], values: Mapping[str, int | None]) -> None:
    """Sets the same values on all of the rows."""
    among = lookups.condition("id", model._meta.pk, connection)
    sql = f"{_update(model, _fields(model, values))} WHERE {among}"
    with connection.cursor() as cursor:
        cursor.execute(sql, [*values.values(), lookups.as_parameter(keys, connection)])


def delete(model: Model, field: str, keys: Iterable[int]) -> None:
    """The rows whose `field` has one of the keys. Nothing cascades."""
    [by] = _fields(model, [field])
    among = lookups.condition(_quoted(by.column), by, connection)
    with connection.cursor() as cursor:
        sql = f"DELETE FROM {_quoted(model._meta.db_table)} WHERE {among}"
        cursor.execute(sql, [lookups.as_parameter(keys, connection)])


def analyse(tables: Iterable[Model]) -> None:
    """After a large write. Until autovacuum came round, PostgreSQL would scan whole tables."""
    if connection.vendor != "postgresql":
        return
    listed = []
    for model in tables:
        # No query filters by what is inside a document, and sorting them is most of the work.
        fields = model._meta.concrete_fields
        columns = [field.column for field in fields if not isinstance(field, models.JSONField)]
        listed.append(f"{_quoted(model._meta.db_table)} ({', '.join(map(_quoted, columns))})")
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(listed)}")


def as_rows(columns: Columns) -> list[Row]:
    """For work on one row at a time."""
    names = list(columns)
    cells = []
    for name in names:
        # Only NaN differs from itself.
        cells.append([None if cell != cell else cell for cell in columns[name].tolist()])
    return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]


def as_columns(
    model: Model,
    keys: Sequence[int],
    rows: Sequence[Row],
    names: Iterable[str],
) -> Columns:
    """The reverse of `as_rows`. A field that a row lacks is blank."""
    arrays = {}
    for field in _fields(model, names):
        arrays[field.name] = _array(field, [row.get(field.name) for row in rows])
    return Columns(np.array(keys, dtype=np.int64), arrays)


def as_json(texts: Columns) -> np.ndarray:
    """Each row of text as a JSON object without its blanks. A repeated value is encoded once."""
    columns = []
    for name in texts:
        key = f"{encode_basestring(name)}: "
        members = [key + encode_basestring(value) for value in texts[name].vocabulary.values]
        columns.append(texts[name].pick(members, "", object).tolist())
    if not columns:
        return np.full(len(texts), "{}", dtype=object)
    rows = zip(*columns, strict=True)
    return np.array(["{" + ", ".join(filter(None, row)) + "}" for row in rows], dtype=object)


def decoded(documents: Sequence[str | None]) -> Iterator[Any]:
    """A block at a time, because dicts take five times the memory of their text."""
    for start in range(0, len(documents), ROWS_IN_A_BLOCK):
        block = documents[start : start + ROWS_IN_A_BLOCK]
        joined = ",".join(document or "null" for document in block)
        yield from json.loads(f"[{joined}]")


def _quoted(name: str) -> str:
    # Both databases quote alike, and reaching the connection for each name is slow.
    return f'"{name}"'


def _fields(model: Model, names: Iterable[str]) -> list[models.Field]:
    return [cast(models.Field, model._meta.get_field(name)) for name in names]


@cache
def _look_up_sql(
    model: Model,
    field: str,
    names: tuple[str, ...],
) -> tuple[str, list[models.Field]]:
    """Building a query takes the ORM five times as long as running it takes the database."""
    fields = _fields(model, names)
    queryset = model._default_manager.filter(**{f"{field}__among": []})
    sql, _ = _select(queryset.order_by(), fields)
    return sql, fields


def _select(queryset: models.QuerySet, fields: list[models.Field]) -> tuple[str, Sequence[Cell]]:
    return queryset.values_list("pk", *map(_selected, fields)).query.sql_with_params()


def _selected(field: models.Field) -> models.Func | str:
    if isinstance(field, models.DateTimeField):
        return Seconds(field.name)
    if isinstance(field, models.JSONField):
        return Cast(field.name, models.TextField())
    return field.name


def _fetch(
    sql: str, parameters: Sequence[Cell], fields: list[models.Field], decode: bool
) -> Columns:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        with collector_paused():
            rows = cursor.fetchall()
            keys, *columns = zip(*rows, strict=True) if rows else [()] * (len(fields) + 1)
    arrays = {}
    for field, cells in zip(fields, columns, strict=True):
        is_json = isinstance(field, models.JSONField)
        arrays[field.name] = _array(field, list(decoded(cells)) if is_json and decode else cells)
    return Columns(np.array(keys, dtype=np.int64), arrays)


def _array(field: models.Field, cells: Sequence[object]) -> np.ndarray:
    if isinstance(field, models.JSONField):
        return np.fromiter(cells, object, len(cells))
    if isinstance(field, models.CharField):
        return np.array([cell or np.nan for cell in cells], dtype=object)
    if isinstance(field, models.BooleanField):
        return np.array(cells, dtype=bool)
    if field.null or isinstance(field, models.DateTimeField | models.FloatField):
        return np.array(cells, dtype=float)
    return np.array(cells, dtype=np.int64)


def _cells(field: models.Field, given: np.ndarray | pd.Series) -> list[Cell]:
    column = np.asarray(given)
    if isinstance(field, models.JSONField):
        return list(map(_encoded, column.tolist()))
    is_blank = pd.isna(column)
    if not is_blank.any():
        return _filled_cells(field, column)
    blank = "" if isinstance(field, models.CharField) else None
    cells = np.full(len(column), blank, dtype=object)
    cells[~is_blank] = _filled_cells(field, column[~is_blank])
    return cells.tolist()


def _encoded(document: object) -> str:
    return document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)


def _filled_cells(field: models.Field, values: np.ndarray) -> list[Cell]:
    if isinstance(field, models.DateTimeField):
        # UTC in the spelling that Django stores in SQLite, which compares times as text.
        written = np.datetime_as_string(values.astype(np.int64).view("datetime64[s]"))
        return [time.replace("T", " ") for time in written.tolist()]
    if isinstance(field, models.IntegerField | models.ForeignKey):
        return values.astype(np.int64).tolist()
    return values.tolist()


def _insert_values(into: str, columns: list[list[Cell]]) -> None:
    """One statement for many rows is faster than one for each."""
    width = len(columns)
    placeholders = "(" + ", ".join(["%s"] * width) + ")"
    cells = list(chain.from_iterable(zip(*columns, strict=True)))
    size = MOST_PARAMETERS // width * width
    *full, last = [cells[start : start + size] for start in range(0, len(cells), size)]

    def statement(some: list[Cell]) -> str:
        return f"INSERT INTO {into} VALUES {', '.join([placeholders] * (len(some) // width))}"

    with connection.cursor() as cursor:
        if full:
            # Django rewrites the placeholders of each statement that it is given, which is slow.
            cursor.executemany(statement(full[0]), full)
        cursor.execute(statement(last), last)


def _copy(into: str, fields: list[models.Field], columns: list[list[Cell]]) -> None:
    rows = zip(*map(_for_copy, fields, columns), strict=True)
    text = "\n".join(map("\t".join, rows))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.copy_expert(f"COPY {into} FROM STDIN", io.BytesIO(text.encode()), size=2**20)


def _for_copy(field: models.Field, cells: list[Cell]) -> list[str]:
    if not isinstance(field, models.CharField | models.JSONField):
        return [COPY_NULL if cell is None else str(cell) for cell in cells]
    text = "\0".join(cast(list[str], cells))
    for character, escape in COPY_ESCAPES:
        text = text.replace(character, escape)
    return text.split("\0")


def _update(model: Model, fields: list[models.Field]) -> str:
    settings = ", ".join(f"{_quoted(field.column)} = %s" for field in fields)
    return f"UPDATE {_quoted(model._meta.db_table)} SET {settings}"


def _update_from_values(model: Model, fields: list[models.Field]) -> str:
    table = _quoted(model._meta.db_table)
    names = []
    settings = []
    for field in fields:
        name = _quoted(field.column)
        names.append(name)
        settings.append(f"{name} = given.{name}::{field.db_type(connection)}")
    given = f"(VALUES %s) AS given ({', '.join(names)}, id)"
    return f"UPDATE {table} SET {', '.join(settings)} FROM {given} WHERE {table}.id = given.id"
