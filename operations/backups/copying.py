"""Copying every table between this installation's database and an SQLite file.

Each database converts its own values, because doing so in Python would take ten times as long.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder

from background.catalogue import Progress
from core import bulk
from operations.backups import postgresql

FILE = "backup"


def to_file(path: Path, progress: Progress) -> None:
    """Makes the file, with the database as it stood at one moment."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
        return
    every_table = [*tables(), cast(type[models.Model], MigrationRecorder.Migration)]
    # The editor makes the indexes as it closes, which is quicker than keeping them up row by row.
    with _connected(path) as file, file.schema_editor() as editor, transaction.atomic():
        connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        for model in every_table:
            # Making a model's table also makes those of its many-to-many fields.
            if not model._meta.auto_created:
                editor.create_model(model)
        for model in every_table:
            progress(f"Copying {model._meta.verbose_name_plural}")
            with file.wrap_database_errors:
                postgresql.copy_out(model, file.connection)


def from_file(path: Path, progress: Progress) -> None:
    """In one transaction, so that a failure changes nothing. The file must be up to date."""
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as file, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            progress("Copying the database")
            file.backup(connection.connection)
        else:
            _fill_postgresql(file, progress)


def tables() -> list[type[models.Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


@transaction.atomic
def _fill_postgresql(file: sqlite3.Connection, progress: Progress) -> None:
    operations = connection.ops
    names = [model._meta.db_table for model in tables()]
    operations.execute_sql_flush(operations.sql_flush(no_style(), names))
    with postgresql.indexes_set_aside(names):
        for model in tables():
            progress(f"Copying {model._meta.verbose_name_plural}")
            postgresql.copy_in(model, file)
        progress("Building indexes")
    with connection.cursor() as cursor:
        for statement in operations.sequence_reset_sql(no_style(), tables()):
            cursor.execute(statement)
    bulk.analyse(tables())


@contextmanager
def _connected(path: Path) -> Iterator[BaseDatabaseWrapper]:
    # A file that is left half-written is thrown away, so it needs no journal on disk.
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"}
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    configured = connections.configure_settings({DEFAULT_DB_ALIAS: database})
    connections.settings[FILE] = configured[DEFAULT_DB_ALIAS]
    try:
        yield connections[FILE]
    finally:
        connections[FILE].close()
        del connections[FILE]
        del connections.settings[FILE]
