"""The best carriers for one load."""

from dataclasses import dataclass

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

    def as_row(self) -> dict[str, object]:
        return {
            "carrier": self.carrier.reference,
            "name": self.carrier.name,
            "email": self.carrier.email,
            "match": self.match,
            "past_loads": self.past_loads,
            "reasons": self.reasons,
        }


def best_carriers(load: Shipment, count: int = 10) -> list[Prospect]:
    """Each with the same match as on its own list. Those that dismissed the load are left out."""
    matcher = matchers.matcher()
    stated = directory.stated_by()
    index = matcher.snapshot.index
    market = matcher.snapshot.offer.market
    row = int(index.rows_of(load.pk))
    offer = Offer(index, market, np.array([row]))
    scores = {}
    for name in shortlist(index, market, row, stated, matcher.snapshot.moment):
        if load.pk not in stated[name].dismissed:
            scores[name] = matcher.scores(name, stated[name], offer)

    best = sorted(scores, key=lambda name: -scores[name].match[0])[:count]
    carriers = directory.carrier_names(best)
    return [
        Prospect(
            carrier=carriers[name],
            match=int(whole_percent(scores[name].match[0])),
            reasons=next(Reasons(scores[name], to_staff=True).of(np.array([0]))),
            past_loads=len(scores[name].profile.booked),
        )
        for name in best
    ]
