"""`field__among=values`: an `in` for a list of any length, which travels as one parameter."""

import json
from collections.abc import Iterable

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler


class Among(models.Lookup):
    lookup_name = "among"
    prepare_rhs = False

    def as_sql(
        self,
        compiler: SQLCompiler,
        connection: BaseDatabaseWrapper,
    ) -> tuple[str, list[str | int]]:
        column, parameters = self.process_lhs(compiler, connection)
        sql = condition(column, self.lhs.output_field, connection)
        return sql, [*parameters, as_parameter(self.rhs, connection)]


def condition(column: str, field: models.Field, connection: BaseDatabaseWrapper) -> str:
    if connection.vendor == "sqlite":
        return f"{column} IN (SELECT value FROM json_each(%s))"
    # An array is searched by index or by hash. A subquery is a join, which compares each value with
    # each row while the statistics take the table to be small, as they do after a large file.
    element = "text" if isinstance(field, models.CharField) else field.db_type(connection)
    return f"{column} = ANY(%s::{element}[])"


def as_parameter(values: Iterable[int | str], connection: BaseDatabaseWrapper) -> str:
    if connection.vendor == "sqlite":
        return json.dumps(list(values))
    # PostgreSQL reads one literal much faster than the `ARRAY[…]` that the driver makes of a list.
    escaped = (str(value).replace("\\", "\\\\").replace('"', '\\"') for value in values)
    return "{" + ",".join(f'"{value}"' for value in escaped) + "}"


def register() -> None:
    models.Field.register_lookup(Among)
    # Relations don't inherit the lookups of other fields.
    models.ForeignObject.register_lookup(Among)
