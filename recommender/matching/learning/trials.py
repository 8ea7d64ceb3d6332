"""Past bookings as questions: given what was known that morning, which load did a carrier take?"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from core.arrays import Flags, Floats, Integers
from core.clock import by_the_clock
from core.units import DAY
from recommender.matching.index import Index, Market
from recommender.matching.model import MatchModel
from recommender.matching.offer import Offer, Singles, stretch
from recommender.matching.profiles import Profile, Stated
from recommender.matching.signals import Signals

ROUND_SIZES = (20, 100)
ROUNDS_WANTED = 20
MOST_ON_OFFER = 1500


@dataclass(frozen=True)
class Trials:
    """Arrays by booking, and then by load. The booked load is the first, and its rivals follow."""

    signals: Floats
    """With a last axis of every signal of every facet, and then the load's own."""
    is_stated: Flags
    """With a last axis of facets."""
    usually_stated: Floats
    """By booking and facet."""
    is_real: Flags
    """False where there were too few rivals to fill a row."""
    cosine: Floats
    popularity: Floats
    carrier: Integers
    depth: Floats
    history: Integers
    is_known_lane: Flags
    start: Floats
    """Of its round."""

    def __len__(self) -> int:
        return len(self.start)

    def only(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def rival_shares(self) -> Floats:
        """Weights under which each booking's rivals add up to one."""
        is_rival = self.is_real & (np.arange(self.is_real.shape[1]) > 0)
        return np.asarray(is_rival / is_rival.sum(axis=1, keepdims=True))

    def stretch(self, model: MatchModel) -> Singles:
        return stretch(self.is_stated, self.usually_stated[:, None], model.importance)

    def stretched(self, model: MatchModel) -> Floats:
        """The signals as they count for a model."""
        signals = self.signals.copy()
        signals[..., model.is_stretched] *= self.stretch(model)[..., None]
        return signals

    def totals(self, model: MatchModel) -> Floats:
        weights = model.weights.astype(np.float32)
        hauled = self.signals @ (weights * model.is_stretched)
        rest = self.signals @ (weights * ~model.is_stretched)
        return np.asarray(hauled * self.stretch(model) + rest, dtype=float)

    def places(self, scores: Floats) -> tuple[Integers, Integers]:
        """How many rivals score above the booked load, and how many the same."""
        lead = np.round(scores[:, 1:] - scores[:, :1], 5)
        is_rival = self.is_real[:, 1:]
        return ((lead > 0) & is_rival).sum(axis=1), ((lead == 0) & is_rival).sum(axis=1)


def rounds(index: Index, since: float, until: float, zone: str) -> list[tuple[float, float]]:
    """Spans of whole days, each with enough bookings. A span holds its end and not its start."""
    times = np.sort(index.booked_at[index.is_booked(until) & (index.booked_at > since)])
    if not times.size:
        return []
    size = np.clip(len(times) // ROUNDS_WANTED, *ROUND_SIZES)
    days = by_the_clock(times, zone) // DAY
    firsts = [0]
    for first in np.flatnonzero(np.diff(days) > 0) + 1:
        if first - firsts[-1] >= size and len(times) - first >= size / 2:
            firsts.append(int(first))
    # A round starts just before midnight, so that bookings dated by the day alone fall inside it.
    starts = times[firsts] - by_the_clock(times[firsts], zone) % DAY - 1
    return list(pairwise([*np.maximum(starts, since).tolist(), until]))


def trials(
    index: Index,
    stated: Mapping[str, Stated],
    spans: list[tuple[float, float]],
    *,
    most: int,
    rivals: int,
    progress: Callable[[float], None] = lambda share: None,
) -> Trials | None:
    """At most so many, drawn evenly from the rounds."""
    random = np.random.default_rng(0)
    rows: list[dict[str, object]] = []
    for number, (start, end) in enumerate(spans):
        progress(number / len(spans))
        rows += _round(index, stated, start, end, math.ceil(most / len(spans)), rivals, random)
    if not rows:
        return None
    arrays = {}
    for field in fields(Trials):
        arrays[field.name] = np.array([row[field.name] for row in rows])
    return Trials(**arrays)


def _round(
    index: Index,
    stated: Mapping[str, Stated],
    start: float,
    end: float,
    most: int,
    rivals: int,
    random: np.random.Generator,
) -> Iterator[dict[str, object]]:
    """A row of `Trials` for each of some of its bookings."""
    is_taken = index.is_booked(end) & (index.booked_at > start)
    # A history of bookings shows no load waiting, so rivals are all that the round had on offer.
    was_offered = (index.posted_at <= end) & (index.closes_at > start) & ~(index.booked_at <= start)
    asked = random.permutation(np.flatnonzero(is_taken))[:most]
    others = random.permutation(np.flatnonzero(was_offered | is_taken))[:MOST_ON_OFFER]
    market = Market.of(index, start)
    offer = Offer(index, market, np.union1d(asked, others))
    taker = np.where(offer.loads.booked_at <= end, offer.loads.carrier, -1)
    lanes = offer.loads.facet("lane")
    popularity = market.counts[0].take(lanes, mode="clip")
    names = list(index.vocabulary.carriers)

    positions = pd.Series(np.searchsorted(offer.rows, asked))
    for carrier, bookings in positions.groupby(index.carrier[asked], sort=False):
        pool = np.flatnonzero(taker != carrier)
        if not pool.size:
            continue
        name = names[carrier]
        profile = Profile(index, market, name, stated.get(name, Stated()), start)
        signals = Signals(profile, offer)
        known_lanes = index.facet("lane")[profile.booked]
        for booked in bookings:
            drawn = random.choice(pool, min(rivals, len(pool)), replace=False)
            padding = np.full(rivals - len(drawn), booked)
            loads = np.concatenate([[booked], drawn, padding])
            yield {
                "signals": signals.of(loads),
                "is_stated": offer.is_stated[loads],
                "usually_stated": market.stated,
                "is_real": np.arange(len(loads)) <= len(drawn),
                "cosine": signals.cosine[loads],
                "popularity": popularity[loads],
                "carrier": carrier,
                "depth": profile.depth,
                "history": len(profile.booked),
                "is_known_lane": lanes[booked] in known_lanes,
                "start": start,
            }
