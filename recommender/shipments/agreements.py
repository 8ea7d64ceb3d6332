"""The terms on which a carrier books a load."""

import zlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from recommender import wording
from recommender.models import Shipment, ShipmentSettings

TERMS = (
    "origin",
    "destination",
    "pickup_at",
    "equipment",
    "length",
    "mode",
    "weight",
    "distance",
    "rate",
    "shipper",
)
BLANK = "blank"
TITLES = {"pickup_at": "pickup", "length": "trailer length"}


def terms_of(load: Shipment, settings: ShipmentSettings) -> str:
    """Stands for all that a carrier is shown of a load, so that nobody books on unseen terms."""
    shown = [getattr(load, name) for name in TERMS]
    shown += [load.attributes.get(name) for name in settings.shown_attribute_names]
    return f"{zlib.crc32(repr(shown).encode()):08x}"


def in_words(load: Mapping[str, Any], settings: ShipmentSettings) -> dict[str, str]:
    """By each term's title. `load` has the `TERMS`, with None for a blank, and `attributes`."""
    terms = {TITLES.get(name, name): _written(name, load[name], settings) for name in TERMS}
    for name in settings.shown_attribute_names:
        terms[name] = load["attributes"].get(name, BLANK)
    return terms


def _written(name: str, value: datetime | str | float | None, settings: ShipmentSettings) -> str:
    if value is None:
        return BLANK
    if isinstance(value, datetime):
        return wording.dated(value)
    if isinstance(value, str):
        return value
    if name == "rate":
        return wording.money(value, settings)
    unit = {"weight": settings.weight_sign, "distance": settings.distance_unit}.get(name, "")
    return f"{wording.amount(value)} {unit}".strip()
