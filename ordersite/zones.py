"""Time zones, from the pinned tzdata package, so that every machine agrees on local times."""

import zoneinfo
from importlib.resources import files
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

SYSTEM_ZONES = Path("/usr/share/zoneinfo")


def prefer_pinned_data() -> None:
    zoneinfo.reset_tzpath(to=[])


def current_name(name: str) -> str:
    """Such as America/New_York for US/Eastern.

    Django and PostgreSQL look for it among the system's own zones, which may lack the old names.
    """
    if name not in zoneinfo.available_timezones():
        raise ImproperlyConfigured(
            f"The time zone {name!r} is not known. Use a name such as Europe/Berlin or UTC.",
        )
    current = _renamed_zones().get(name, name)
    if SYSTEM_ZONES.exists() and not (SYSTEM_ZONES / current).exists():
        raise ImproperlyConfigured(
            f"This system does not know the time zone {current}. Update its tzdata package.",
        )
    return current


def _renamed_zones() -> dict[str, str]:
    in_use = {"UTC"}
    for line in _lines_of("zone.tab"):
        if not line.startswith("#"):
            in_use.add(line.split("\t")[2])
    renamed = {}
    for line in _lines_of("tzdata.zi"):
        if line.startswith("L "):
            _, new, old = line.split()
            if old not in in_use:
                renamed[old] = new
    return renamed


def _lines_of(file_name: str) -> list[str]:
    return (files("tzdata.zoneinfo") / file_name).read_text("utf-8").splitlines()
