"""A match as percentage points by topic, which add up to it."""

from collections import defaultdict

import numpy as np

from recommender.matching.model import ONE_IN, MatchScores, whole_percent
from recommender.matching.signals import NEARNESS, PREFERENCES
from recommender.matching.terms import ATTRIBUTE, BANDS_PER_DOUBLING, ROUTE_FACETS

LIKENESS = "Overall likeness to past loads"
TOPICS = {
    "Route": (*ROUTE_FACETS, *NEARNESS),
    "Equipment and mode": ("equipment", "trailer", "mode"),
    "Shipper": ("shipper",),
    "Weight, distance and rate": tuple(BANDS_PER_DOUBLING),
    LIKENESS: ("cosine",),
    "Preferences": PREFERENCES,
    "Dismissed loads": ("dismissed",),
}


def points(scores: MatchScores, position: int) -> list[tuple[str, int]]:
    """Each topic gets its share of the change in log odds."""
    parts = _log_odds_by_topic(scores, position)
    start = 100 // ONE_IN
    match = int(whole_percent(scores.match[position]))
    total = sum(parts.values())
    points_for_one = (match - start) / total if total else 0
    # Running totals are rounded, so that the steps add up exactly.
    running = np.rint(np.cumsum([0, *parts.values()]) * points_for_one)
    steps = np.diff(running).astype(int).tolist()
    listed = [(topic, step) for topic, step in zip(parts, steps, strict=True) if step]
    return [("An ordinary load", start), *listed]


def by_topic(influence: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """A model's shares of influence, added up by topic. Each attribute is a topic of its own."""
    topic_of = {name: topic for topic, names in TOPICS.items() for name in names}
    shares: dict[str, float] = defaultdict(float)
    for name, share in influence:
        shares[topic_of.get(name, name.removeprefix(ATTRIBUTE))] += share
    return sorted(shares.items(), key=lambda pair: -pair[1])


def _log_odds_by_topic(scores: MatchScores, position: int) -> dict[str, float]:
    [adds] = scores.adds(np.array([position]))
    slope, offset = map(float, scores.model.scale_at(scores.profile.depth))
    parts = {}
    for topic, names in TOPICS.items():
        parts[topic] = slope * sum(adds.pop(name) for name in names)
    parts["Other details"] = slope * sum(adds.values())

    # The offset allows for likeness by chance, so it comes out of whatever counts in favour.
    in_favour = sum(part for part in parts.values() if part > 0)
    kept = max(1 + offset / in_favour, 0) if in_favour else 0
    for topic, part in parts.items():
        if part > 0:
            parts[topic] = part * kept
    parts[LIKENESS] += offset + in_favour * (1 - kept)
    return parts
