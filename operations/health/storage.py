"""Telling a full disk from a database that is away, since only the second mends itself."""

import errno
import shutil

from django.conf import settings

from intake import limits

LEAST_FREE = 100 * limits.MEGABYTE
POSTGRESQL_DISK_FULL = "53100"
FULL = "The disk is full, so that was not saved. An admin needs to free some space."


def is_nearly_full() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE


def caused(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    cause = error and error.__cause__
    name = getattr(cause, "sqlite_errorname", "")
    if name == "SQLITE_FULL" or getattr(cause, "pgcode", "") == POSTGRESQL_DISK_FULL:
        return True
    # SQLite reports a journal that it cannot make or extend in these general terms.
    return name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) and is_nearly_full()
