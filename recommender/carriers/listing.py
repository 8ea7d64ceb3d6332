"""One carrier's lists of loads, as pages, exports and the API show them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from math import isnan

import numpy as np
from django.utils import timezone
from django.utils.functional import cached_property

from core.arrays import Floats, Integers
from recommender.carriers.cards import Card, Start
from recommender.matching import filters, places
from recommender.matching.filters import Area, Filters
from recommender.matching.model import MatchScores, whole_percent
from recommender.matching.points import points
from recommender.matching.reasons import Reasons
from recommender.models import END_OF_DAY, Carrier, Reaction, Shipment
from recommender.shipments import matchers

STILL_OUT_FOR = timedelta(days=2)
LOADS_THAT_VOUCH = 2


class Listing:
    def __init__(self, carrier: Carrier, *, for_staff: bool = False) -> None:
        self.carrier = carrier
        self.matcher = matchers.matcher()
        self.settings = self.matcher.settings
        self.index = self.matcher.snapshot.index
        self._for_staff = for_staff
        self._unit = places.KILOMETRES_IN[self.settings.distance_unit]

    @cached_property
    def scores(self) -> MatchScores:
        return self.matcher.scores_of(self.carrier)

    @cached_property
    def reasons(self) -> Reasons:
        shown = None if self._for_staff else self.settings.shown_attribute_names
        return Reasons(self.scores, to_staff=self._for_staff, shown_attributes=shown)

    @cached_property
    def equipment_on_offer(self) -> list[str]:
        terms = self.matcher.snapshot.offer.equipment[0]
        labels = [self.index.vocabulary.labels[term] for term in terms]
        return sorted(filter(None, labels), key=str.casefold)

    def start_before(self, pickup_at: float) -> Start:
        """The end of the last load that it picks up before then, if recent, or else its home."""
        rows, leaves = self._in_hand
        earlier = rows[~(leaves > pickup_at)]
        if earlier.size:
            return self.end_of(earlier[-1])
        home = self.scores.profile.home
        return Start.at(home, self.index.locate(home))

    @cached_property
    def _in_hand(self) -> tuple[Integers, Floats]:
        """Its loads that pick up lately or later, in that order, and when."""
        booked = self.scores.profile.booked
        since = (timezone.now() - STILL_OUT_FOR).timestamp()
        leaves = np.fmax(self.index.pickup_at[booked], self.index.booked_at[booked])
        order = np.argsort(leaves, kind="stable")
        order = order[leaves[order] > since]
        return booked[order], leaves[order]

    @property
    def latest(self) -> int:
        """The key of the newest load on offer."""
        return int(self.matcher.snapshot.offer.loads.key.max(initial=0))

    def end_of(self, row: int) -> Start:
        place = self.index.vocabulary.places[self.index.destination[row]]
        return Start.at(place, self.index.destination_point[row])

    def area(self, text: str, radius: float | None) -> Area:
        """With no radius, it is the named place alone."""
        place = self.index.vocabulary.place(text)
        return Area(place, self.index.locate(place), -1 if not radius else radius * self._unit)

    def matches(self, wanted: Filters) -> Integers:
        """The loads' keys, best first."""
        return self._keys(self.scores.best_first(wanted.passed_by(self.scores)))

    def count_below(self, wanted: Filters) -> int:
        """How many loads pass every filter but the least match."""
        if not wanted.least_match:
            return 0
        at_any_match = replace(wanted, least_match=0)
        return len(at_any_match.passed_by(self.scores)) - len(wanted.passed_by(self.scores))

    def reacted(self, kind: str) -> Integers:
        stated = self.scores.profile.stated
        keys = list(stated.saved if kind == Reaction.Kind.SAVED else stated.dismissed)
        positions = self.scores.offer.loads.rows_of(keys)
        return self._keys(self.scores.best_first(positions[positions >= 0]))

    def return_loads(self, load: Shipment) -> tuple[Integers, Integers, Start]:
        """Those that head back, the others from there, and where that is."""
        row = int(self.index.rows_of(load.pk))
        back, onward = filters.return_loads(self.scores, row, _earliest_departure(load).timestamp())
        return self._keys(back), self._keys(onward), self.end_of(row)

    def points(self, load: Shipment) -> list[tuple[str, int]]:
        position = int(self.scores.offer.loads.rows_of(load.pk))
        return points(self.scores, position) if position >= 0 else []

    def cards(self, keys: Iterable[int], start: Start | None = None) -> list[Card]:
        keys = list(map(int, keys))
        loads = {load.pk: load for load in Shipment.objects.filter(pk__among=keys).defer("given")}
        positions = self.scores.offer.loads.rows_of(keys)
        reasons = self.reasons.of(positions[positions >= 0])
        cards = []
        for key, position in zip(keys, positions.tolist(), strict=True):
            load = loads[key]
            card = self.bare_card(load)
            if position >= 0:
                card = self._with_match(card, position, start, next(reasons))
            # A load can be taken between the snapshot and this query.
            if load.is_on_offer or load.carrier == self.carrier.reference:
                cards.append(card)
        return cards

    def rows(self, keys: Sequence[int], start: Start | None = None) -> list[dict[str, object]]:
        return [card.as_row() for card in self.cards(keys, start)]

    def bare_card(self, load: Shipment) -> Card:
        """For a load that is no longer on offer."""
        row = int(self.index.rows_of(load.pk))
        direct = float(self.index.distance[row]) if row >= 0 else np.nan
        return Card(
            load,
            self.settings,
            load.distance or (None if isnan(direct) else round(direct)),
        )

    def _with_match(
        self,
        card: Card,
        position: int,
        start: Start | None,
        reasons: list[str],
    ) -> Card:
        if start is None or np.isnan(start.point).any():
            start = self.start_before(self.scores.offer.loads.pickup_at[position])
        origin = self.scores.offer.loads.origin_point[position]
        empty = float(places.kilometres(start.point, origin)) / self._unit
        return replace(
            card,
            match=int(whole_percent(self.scores.match[position])),
            reasons=reasons,
            empty_distance=None if isnan(empty) else round(empty),
            empty_from=start.name,
            reaction=self._reaction_to(card.load),
        )

    def _reaction_to(self, load: Shipment) -> str:
        stated = self.scores.profile.stated
        if load.pk in stated.saved:
            return Reaction.Kind.SAVED.value
        if load.pk in stated.dismissed:
            return Reaction.Kind.DISMISSED.value
        return ""

    def _keys(self, positions: Integers) -> Integers:
        return self.scores.offer.loads.key[positions]


def _earliest_departure(load: Shipment) -> datetime:
    """A pickup on a bare date is stored as the end of its day, but can be at any time in it."""
    booked_at = load.booked_at or timezone.now()
    pickup_at = timezone.localtime(load.pickup_at or booked_at)
    if pickup_at.time() == END_OF_DAY:
        pickup_at = pickup_at.replace(hour=0, minute=0, second=0)
    return max(pickup_at, booked_at)


def unknown_places(texts: Iterable[str]) -> list[str]:
    """Those that are probably misspelt: they are not on the map, and hardly any load names them."""
    index = matchers.matcher().snapshot.index
    vocabulary = index.vocabulary
    unknown = []
    for text in texts:
        for place in places.several(text, vocabulary.layout.in_the_us):
            if place.key in places.STATES or not np.isnan(index.locate(place)).any():
                continue
            loads = sum(index.is_in(end, place).sum() for end in (index.origin, index.destination))
            if loads < LOADS_THAT_VOUCH:
                unknown.append(str(place))
    return unknown
