"""Would the matches have foretold the bookings that followed a day in the past?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from core.clock import local_times
from core.refusal import Refusal
from recommender.matching.index import Index
from recommender.matching.learning import judging, training
from recommender.matching.learning.judging import TOP, WAYS
from recommender.matching.learning.trials import rounds, trials
from recommender.matching.model import Model
from recommender.matching.profiles import Stated

LEARNED_SHARE = 0.7
USUAL_DAYS = 180
MOST_TRIALS = 3000
RIVALS = 99


def usual_cut(index: Index, now: float, zone: str) -> float:
    """The start of the round in which the latest 30% of bookings begin."""
    if not (spans := rounds(index, -np.inf, now, zone)):
        raise Refusal("There are no bookings to replay. Load a history of shipments with their carriers first.")
    middle = np.quantile(index.booked_at[index.is_booked(now)], LEARNED_SHARE)
    return max(start for start, _ in spans if start < middle)


def replay(
    index: Index, stated: Mapping[str, Stated], cut: float, until: float, zone: str, progress: training.Progress
) -> dict[str, Any]:
    model = training.fit(
        Model.usual(index.vocabulary.layout), training.lessons_up_to(index, stated, cut, zone, progress)
    )
    spans = rounds(index, cut, until, zone)
    later = trials(
        index, stated, spans, most=MOST_TRIALS, rivals=RIVALS, progress=lambda done: progress("Replaying", done)
    )
    if later is None:
        raise Refusal("Nothing was booked in those days from among other loads, so there is nothing to replay.")
    last = index.booked_at[index.is_booked(until)].max()
    first_day, last_day = (day.date().isoformat() for day in local_times(np.array([cut + 1, last]), zone))
    result = judging.report(model, later) | {"first_day": first_day, "last_day": last_day}
    result["verdict"] = verdict(result["lead"])
    return result | {"lines": list(_lines(result))}


def groups(result: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The rows of the report, by title."""
    by_history = {
        f"Past loads: {name}": result["by_history"][name] for name in judging.HISTORIES if name in result["by_history"]
    }
    by_lane = {
        f"{name.capitalize()} lane": result["by_lane"][name] for name in ("known", "new") if name in result["by_lane"]
    }
    return {"All bookings": result["all"]} | by_history | by_lane


def verdict(lead: dict[str, Any]) -> str:
    rival = {"tfidf": "plain TF-IDF", "popularity": "popularity"}[lead["over"]]
    if lead["low"] > 0:
        return "The match beat both plain TF-IDF and popularity."
    if lead["high"] < 0:
        return f"Ranking by {rival} beat the match."
    return f"The match and {rival} were too close to tell apart."


def _lines(result: dict[str, Any]) -> Iterator[str]:
    lead = result["lead"]
    yield (
        f"{result['all']['bookings']:,} bookings from {result['first_day']} to {result['last_day']}, "
        f"each ranked among about {result['rivals']} other loads that were on offer."
    )
    yield (
        f"The lead of the match in mean reciprocal rank, over the better baseline, was {lead['mrr']:+.3f} "
        f"(95% interval {lead['low']:+.3f} to {lead['high']:+.3f})."
    )
    yield result["verdict"]
    yield f"{f'Top-{TOP} hit rate, MRR':28}{'Bookings':>9}" + "".join(f"{title:>15}" for title in WAYS.values())
    for title, row in groups(result).items():
        yield f"{title:28}{row['bookings']:9,}" + "".join(
            f"{row[way]['hit_rate']:9.0%} {row[way]['mrr']:.3f}" for way in WAYS
        )
