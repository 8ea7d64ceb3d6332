"""The best carriers for one load."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.carriers import directory
from recommender.matching.model import whole_percent
from recommender.matching.offer import Offer
from recommender.matching.reasons import Reasons
from recommender.matching.shortlist import shortlist
from recommender.models import Carrier, Shipment
from recommender.shipments import matchers


@dataclass(frozen=True)
class Prospect:
    carrier: Carrier
    match: int
    reasons: list[str]
    past_loads: int

    def as_row(self) -> dict[str, Any]:
        own = {"carrier": self.carrier.reference, "name": self.carrier.name, "email": self.carrier.email}
        return own | {"match": self.match, "past_loads": self.past_loads, "reasons": self.reasons}


def best_carriers(load: Shipment, count: int = 10) -> list[Prospect]:
    """Each with the same match as on its own list. Those that have dismissed the load are left out."""
    matcher, stated = matchers.matcher(), directory.stated_by()
    index, market, moment = matcher.snapshot.index, matcher.snapshot.offer.market, matcher.snapshot.moment
    row = int(index.rows_of(load.pk))
    offer = Offer(index, market, np.array([row]))
    names = [name for name in shortlist(index, market, row, stated, moment) if load.pk not in stated[name].dismissed]
    scored = sorted(
        ((name, matcher.scores(name, stated[name], offer)) for name in names), key=lambda own: -own[1].match[0]
    )
    carriers = directory.carrier_names(name for name, _ in scored[:count])
    return [
        Prospect(
            carriers[name],
            int(whole_percent(own.match[0])),
            next(Reasons(own, to_staff=True).of(np.array([0]))),
            len(own.profile.booked),
        )
        for name, own in scored[:count]
    ]
