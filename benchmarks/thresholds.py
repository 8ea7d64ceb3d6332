"""Tuning two thresholds on a million simulated scores, against sorting them."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import SQLITE, median_seconds
from core.arrays import Flags, Floats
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
    yield f"{SCORES:,} scores, no cap: {_against_sorting(scores, is_bad, cap=1.0)}"
    yield f"{SCORES:,} scores, a cap of 10%: {_against_sorting(scores, is_bad, cap=0.1)}"


def _against_sorting(scores: Floats, is_bad: Flags, cap: float) -> str:
    sorting = []
    tuning = []
    # They take turns, so that a slow spell of the machine falls on both alike.
    for _ in range(ROUNDS):
        sorting.append(median_seconds(lambda: np.sort(scores), 3))
        tuning.append(median_seconds(lambda: best(Ladder.of_items(scores, is_bad), COSTS, cap), 3))
    peer = np.median(sorting)
    ours = np.median(tuning)
    return f"numpy.sort {1000 * peer:.0f} ms; tuned {1000 * ours:.0f} ms ({ours / peer:.1f}×)"
