"""The folder in which an installation keeps its database and what it remembers between starts."""

from collections.abc import Callable
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def remembered(folder: Path, name: str, first_value: Callable[[], str]) -> str:
    """A value made at the first start. Processes that start together all get the same one."""
    path = folder / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "first-start.lock"):
            if not path.exists() or not path.read_text():
                path.touch(mode=0o600)
                path.write_text(first_value())
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Ordersite cannot use {folder} as its data folder: {error.strerror}. Set ORDERSITE_DATA_DIR to another."
        ) from error
