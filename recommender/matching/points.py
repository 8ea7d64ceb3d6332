"""A match as percentage points by topic, which add up to it."""

import numpy as np

from recommender.matching.model import ONE_IN, Scores, whole_percent
from recommender.matching.signals import NEARNESS, PREFERENCES
from recommender.matching.terms import BANDS_PER_DOUBLING, ROUTE_FACETS

LIKENESS = "Likeness to past loads as a whole"
TOPICS = {
    "Route": (*ROUTE_FACETS, *NEARNESS),
    "Equipment and mode": ("equipment", "trailer", "mode"),
    "Shipper": ("shipper",),
    "Weight, distance and rate": tuple(BANDS_PER_DOUBLING),
    LIKENESS: ("cosine",),
    "Stated preferences": PREFERENCES,
    "Dismissed loads": ("dismissed",),
}


def points(scores: Scores, position: int) -> list[tuple[str, int]]:
    """Each topic gets its share of the change in log odds."""
    [adds], (slope, offset) = scores.adds(np.array([position])), scores.model.scale_at(scores.profile.depth)
    parts = {topic: slope * sum(map(adds.pop, names)) for topic, names in TOPICS.items()}
    parts["Other details"] = slope * sum(adds.values())
    # The offset allows for likeness by chance, so it comes out of whatever counts in favour.
    in_favour = sum(part for part in parts.values() if part > 0)
    kept = max(1 + offset / in_favour, 0) if in_favour else 0
    parts = {topic: part * kept if part > 0 else part for topic, part in parts.items()}
    parts[LIKENESS] += offset + in_favour * (1 - kept)

    start, match, total = 100 // ONE_IN, int(whole_percent(scores.match[position])), sum(parts.values())
    steps = np.diff(np.rint(np.cumsum([0, *parts.values()]) * ((match - start) / total if total else 0)))
    listed = zip(parts, steps.astype(int).tolist(), strict=True)
    return [("Any load starts at", start), *((topic, step) for topic, step in listed if step)]
