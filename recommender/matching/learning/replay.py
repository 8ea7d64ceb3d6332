"""Would the matches have foretold the bookings that followed a day in the past?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from core.clock import local_times
from core.refusal import Refusal
from recommender.matching.index import Index
from recommender.matching.learning import judging, training
from recommender.matching.learning.judging import TOP, WAYS, Advantage, MatchReport
from recommender.matching.learning.trials import rounds, trials
from recommender.matching.model import MatchModel
from recommender.matching.profiles import Stated
from scoring.ml.judging.replays import LEARNED_SHARE, Difference

MOST_TRIALS = 3000
RIVALS = 99
BASELINE_NAMES = {"tfidf": "similarity", "popularity": "popularity"}
VERDICTS = {
    Difference.BETTER: "Sorting by match put booked loads higher than either simple rule did.",
    Difference.WORSE: "Sorting by {baseline} put booked loads higher than the match did.",
    Difference.TOO_CLOSE: "Sorting by match did about as well as sorting by {baseline}.",
}


def usual_cut(index: Index, now: float, zone: str) -> float:
    """The start of the round in which the latest 30% of bookings begin."""
    spans = rounds(index, -np.inf, now, zone)
    if not spans:
        raise Refusal(
            (
                "There are no bookings to replay. Load a history of shipments with their carriers "
                "first."
            ),
        )
    divide = np.quantile(index.booked_at[index.is_booked(now)], LEARNED_SHARE)
    return max(start for start, _ in spans if start < divide)


def replay(
    index: Index,
    stated: Mapping[str, Stated],
    cut: float,
    until: float,
    zone: str,
    progress: training.Progress,
) -> dict[str, Any]:
    earlier = training.training_set(index, stated, cut, zone, progress)
    model = training.fit(MatchModel.usual(index.vocabulary.layout), earlier)
    later = trials(
        index,
        stated,
        rounds(index, cut, until, zone),
        most=MOST_TRIALS,
        rivals=RIVALS,
        progress=lambda done: progress("Replaying", done),
    )
    if later is None:
        raise Refusal(
            "There is nothing to replay. In those days, no load was booked "
            "while others were on offer.",
        )
    report = judging.report(model, later)
    last_booking = index.booked_at[index.is_booked(until)].max()
    first_day, last_day = local_times(np.array([cut + 1, last_booking]), zone).strftime("%Y-%m-%d")
    return {
        **report,
        "first_day": first_day,
        "last_day": last_day,
        "verdict": verdict(report["lead"]),
        "lines": list(_lines(report, first_day, last_day)),
    }


def groups(report: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The rows of a stored report, by title. PostgreSQL does not keep the order of its keys."""
    rows = {"All bookings": report["all"]}
    for name in judging.HISTORIES:
        if name in report["by_history"]:
            rows[f"Past loads: {name}"] = report["by_history"][name]
    for name in ("known", "new"):
        if name in report["by_lane"]:
            rows[f"{name.capitalize()} lane"] = report["by_lane"][name]
    return rows


def verdict(lead: Advantage) -> str:
    sentence = VERDICTS[Difference.of(lead["low"], lead["high"])]
    return sentence.format(baseline=BASELINE_NAMES[lead["over"]])


def _lines(report: MatchReport, first_day: str, last_day: str) -> Iterator[str]:
    lead = report["lead"]
    yield (
        f"{report['all']['bookings']:,} bookings from {first_day} to {last_day}, "
        f"each ranked among about {report['rivals']} other loads that were on offer."
    )
    yield (
        "The lead of the match in mean reciprocal rank, over the better baseline, "
        f"was {lead['mrr']:+.3f} (95% interval {lead['low']:+.3f} to {lead['high']:+.3f})."
    )
    yield verdict(lead)
    corner = f"Top-{TOP} hit rate, MRR"
    headings = "".join(f"{title:>15}" for title in WAYS.values())
    yield f"{corner:28}{'Bookings':>9}{headings}"
    for title, group in groups(report).items():
        cells = "".join(f"{group[way]['hit_rate']:9.0%} {group[way]['mrr']:.3f}" for way in WAYS)
        yield f"{title:28}{group['bookings']:9,}{cells}"
