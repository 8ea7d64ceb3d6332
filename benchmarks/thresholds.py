"""Tuning two thresholds on a million simulated scores, against sorting them. No database is involved."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import SQLITE, median_seconds
from triage.ml.optimiser import Costs, Ladder, best

SCORES = 1_000_000
COSTS = Costs(bad_sold=100, good_recycled=50, check=12)
ROUNDS = 21


def run(database: str) -> Iterator[str]:
    if database != SQLITE:
        return
    random = np.random.default_rng(0)
    scores = random.beta(3, 1, SCORES)
    is_bad = random.random(SCORES) > scores
    for words, cap in (("no cap", 1.0), ("a cap of 10%", 0.1)):
        sides = (partial(np.sort, scores), lambda cap=cap: best(Ladder.of_items(scores, is_bad), COSTS, cap))
        # They take turns, so that a slow spell of the machine falls on both alike.
        peer, ours = np.median([[median_seconds(side, 3) for side in sides] for _ in range(ROUNDS)], axis=0)
        times = f"numpy.sort {1000 * peer:.0f} ms; tuned {1000 * ours:.0f} ms"
        yield f"{SCORES:,} scores, {words}: {times} ({ours / peer:.1f}×)"
