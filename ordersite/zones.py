"""Time zones, from the pinned tzdata package, so that every machine agrees on what a local time means."""

import zoneinfo
from importlib.resources import files
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

SYSTEM_ZONES = Path("/usr/share/zoneinfo")


def prefer_pinned_data() -> None:
    zoneinfo.reset_tzpath(to=[])


def current_name(name: str) -> str:
    """Such as America/New_York for US/Eastern. Django and PostgreSQL look for it among the system's own zones."""
    if name not in zoneinfo.available_timezones():
        raise ImproperlyConfigured(f"The time zone {name!r} is not known. Use a name such as Europe/Berlin or UTC.")
    data = files("tzdata.zoneinfo")
    in_use = {line.split("\t")[2] for line in (data / "zone.tab").read_text("utf-8").splitlines() if line[0] != "#"}
    links = (line.split() for line in (data / "tzdata.zi").read_text("utf-8").splitlines() if line.startswith("L "))
    renamed = {old: new for _, new, old in links if old not in in_use and old != "UTC"}
    current = renamed.get(name, name)
    if SYSTEM_ZONES.exists() and not (SYSTEM_ZONES / current).exists():
        raise ImproperlyConfigured(f"This system does not know the time zone {current}. Update its tzdata package.")
    return current
