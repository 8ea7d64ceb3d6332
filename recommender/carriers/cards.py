"""One load, as a carrier is shown it."""

from dataclasses import dataclass, field
from typing import Any

from core.arrays import Floats
from recommender.models import Shipment, ShipmentSettings
from recommender.shipments import agreements

PUBLIC_COLUMNS = ["origin", "destination", "equipment", "mode", "pickup_at", "weight", "length", "rate", "shipper"]


@dataclass(frozen=True)
class Start:
    """Where the truck would set out from."""

    name: str
    point: Floats


@dataclass(frozen=True)
class Card:
    load: Shipment
    settings: ShipmentSettings
    distance: float | None
    match: int | None = None
    reasons: list[str] = field(default_factory=list)
    empty_distance: int | None = None
    empty_from: str = ""
    reaction: str = ""

    @property
    def is_direct(self) -> bool:
        """Whether the distance is as the crow flies."""
        return not self.load.distance

    @property
    def unit_rate(self) -> float | None:
        return round(self.load.rate / self.distance, 2) if self.load.rate and self.distance else None

    @property
    def terms(self) -> str:
        return agreements.terms_of(self.load, self.settings)

    @property
    def details(self) -> list[tuple[str, str]]:
        """The attributes that carriers may see."""
        own = self.load.attributes
        return [(name, own[name]) for name in self.settings.shown_attribute_names if name in own]

    def as_row(self) -> dict[str, Any]:
        """All that a carrier may know of a load."""
        return {
            "id": self.load.reference,
            "state": self.load.state.value,
            "match": self.match,
            "reasons": self.reasons,
            **{name: None if (value := getattr(self.load, name)) == "" else value for name in PUBLIC_COLUMNS},
            "expires_at": self.load.lapses_at,
            "distance": self.distance,
            "rate_per_distance": self.unit_rate,
            "empty_distance": self.empty_distance,
            "reaction": self.reaction or None,
            "terms": self.terms,
            "details": dict(self.details),
        }
