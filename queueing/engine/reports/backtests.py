"""Training on the past, replaying the days that followed, and saying what came of it."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.utils import timezone

from background.catalogue import Progress
from core.arrays import Floats
from core.columns import Columns
from core.refusal import Refusal
from core.units import DAY, HOUR
from core.words import counted
from queueing.engine import selectors, wording
from queueing.engine.models import RuleData
from queueing.engine.queue import Queue
from queueing.engine.ranking.priority import Term
from queueing.engine.reports import replay
from queueing.engine.reports.replay import Mornings
from scoring.registry.models import Study

PRIORITY, MODEL_ALONE = "priority", "model_alone"
HOUR_OF_REPLAY = 9
SHARE_REPLAYED = 0.3
USUAL_DAYS = 180
LEAST_DAYS = 10
MOST_ROWS = 3_000_000
EFFORTS = (0.25, 0.5, 1, 2, 4)
SEARCH_STEPS = (20, 10, 10, 5)


def backtest(
    queue: Queue, at: datetime | None, days: int | None, effort: float, progress: Progress
) -> tuple[dict[str, Any], Mornings]:
    progress(f"Reading the {queue.name}")
    until = queue.record_ends(time.time())
    if not np.isfinite(until):
        raise Refusal(f"There are no {queue.name} to replay. Load some history first.")
    at = at or _usual_start(queue, until)
    rules = selectors.rules(queue)
    mornings, about = _replay(queue, at, days or USUAL_DAYS, until, effort, progress)
    scores = {PRIORITY: priority(queue, mornings, queue.terms(rules), about["leaks"])}
    scores |= {key: mornings.rows[f"rule {key}"].to_numpy() for key in [*queue.simple_rules, MODEL_ALONE]}

    def caught(own: Mornings, key: str) -> Floats:
        return own.caught_by_day(scores[key]) if key == PRIORITY else own.caught_with_ties_by_lot(scores[key])

    by_day = {key: caught(mornings, key) for key in scores}
    rival = max(queue.simple_rules, key=lambda key: by_day[key].sum())
    judged = verdict("Today's rules", by_day[PRIORITY], f"“{titles(queue)[rival]}”", by_day[rival], queue)
    if mornings.days >= LEAST_DAYS and replay.interval(by_day[MODEL_ALONE] - by_day[PRIORITY])[0] > 0:
        judged += f" The model alone caught {by_day[MODEL_ALONE].sum():,.0f}, so its rule may deserve more weight."
    result = about | {
        "at": timezone.localtime(at).isoformat(timespec="seconds"),
        "days": mornings.days,
        "effort": effort,
        "acted_on": len(mornings.picks(scores[PRIORITY])),
        "catchable": mornings.catchable,
        # A list, because PostgreSQL does not keep the order of an object's keys.
        "titles": list(titles(queue).items()),
        "caught": {key: round(own.sum()) for key, own in by_day.items()},
        "intervals": {key: replay.interval(own) for key, own in by_day.items()},
        "lead_over": {key: replay.interval(by_day[PRIORITY] - own) for key, own in by_day.items() if key != PRIORITY},
        "verdict": judged,
        "by_day": {key: own.tolist() for key, own in by_day.items()},
        "by_effort": {
            key: [[effort * times, round(caught(mornings.at_effort(times), key).sum())] for times in EFFORTS]
            for key in scores
        },
        "rules": rules,
    }
    return result | {"lines": _in_words(queue, result)}, mornings


def suggest(queue: Queue, result: dict[str, Any], later: Mornings, progress: Progress) -> dict[str, Any]:
    """Searches the days before a replay, with a model from before those, and reports on the replay's own days."""
    at, rules = datetime.fromisoformat(result["at"]), selectors.rules(queue)
    start = _usual_start(queue, at.timestamp())
    earlier, _ = _replay(queue, start, USUAL_DAYS, at.timestamp(), result["effort"], progress)
    progress("Searching for better weights")
    # Rules with conditions are the admin's policy, and not a forecast, so their weights are left alone.
    free = [rule for rule in rules if rule["enabled"] and rule["signal"] and not rule["conditions"]]
    fixed = priority(queue, earlier, queue.terms([rule for rule in rules if rule not in free]), result["leaks"])
    measures = earlier.rows[[f"signal {rule['signal']}" for rule in free]].to_numpy(float)
    weights = replay.best_weights(earlier, fixed, measures, np.array([rule["weight"] for rule in free]), SEARCH_STEPS)
    found = {rule["id"]: float(weight) for rule, weight in zip(free, weights, strict=True)}
    suggested = [rule | {"weight": found.get(rule["id"], rule["weight"])} for rule in rules]

    def caught(mornings: Mornings, own: list[RuleData]) -> Floats:
        return mornings.caught_by_day(priority(queue, mornings, queue.terms(own), result["leaks"]))

    now, then = caught(later, rules), caught(later, suggested)
    return {
        "searched_from": timezone.localtime(start).isoformat(timespec="seconds"),
        "at": result["at"],
        "rules": rules,
        "suggested": suggested,
        "earlier": {"present": int(caught(earlier, rules).sum()), "suggested": int(caught(earlier, suggested).sum())},
        "later": {"present": int(now.sum()), "suggested": int(then.sum())},
        "verdict": "On the earlier days, no weights did clearly better than the present ones."
        if suggested == rules
        else verdict("On the later days, the suggested weights", then, "the present ones", now, queue),
    }


def priority(queue: Queue, mornings: Mornings, terms: Sequence[Term], leaks: Sequence[str]) -> Floats:
    for term in terms:
        if leaked := [test.attribute for test in term.tests if test.attribute in leaks and term.weight]:
            raise Refusal(
                f"The rule “{term.name}” tests {leaked[0]}, which is filled in afterwards, so a replay would see the "
                "future. Switch the rule off, or mark the attribute as known at the start."
            )
    return mornings.priority(terms, {id(signal): f"signal {key}" for key, signal in queue.signals.items()})


def titles(queue: Queue) -> dict[str, str]:
    simple = {key: rule.title for key, rule in queue.simple_rules.items()}
    return {PRIORITY: "Today's rules", **simple, MODEL_ALONE: "The model alone"}


def verdict(subject: str, own: Floats, rival_name: str, rival: Floats, queue: Queue) -> str:
    (low, high), lead = replay.interval(own - rival), round(own.sum()) - round(rival.sum())
    noun = queue.positives.removesuffix("s") if round(own.sum()) == 1 else queue.positives
    counts = f"{subject} caught {own.sum():,.0f} {noun}, against {rival.sum():,.0f} for {rival_name}"
    if len(own) < LEAST_DAYS:
        return f"{counts}. That is too few days to tell."
    if lead < 0:
        return f"{counts}. That is worse" + ("." if high < 0 else ", though it could be chance.")
    if lead == 0:
        return f"{counts}. That is no better."
    return f"{counts}. That is clearly better." if low > 0 else f"{counts}. That is better, but it could be chance."


@lru_cache(maxsize=2)
def mornings_of(study_id: int, made_at: datetime) -> Mornings:
    return Mornings.from_bytes(bytes(Study.objects.values_list("data", flat=True).get(pk=study_id)))


def _in_words(queue: Queue, result: dict[str, Any]) -> list[str]:
    notice = f" with at least {wording.duration(result['notice_hours'] * HOUR)} of notice" * bool(
        result["notice_hours"]
    )
    return [
        f"Replayed {counted(result['days'], 'day')} from {result['first_day']}, acting on {result['per_day']:.1f} "
        f"{queue.name} a day{notice}. "
        f"{result['catchable']:,} {queue.positives} could have been caught.",
        *(
            f"{title:<32}{result['caught'][key]:>7,}  (95%: {' to '.join(f'{n:,}' for n in result['intervals'][key])})"
            for key, title in result["titles"]
        ),
        result["verdict"],
    ]


def _usual_start(queue: Queue, until: float) -> datetime:
    """The midnight after which three in ten of the items came, or half a year back if that is later."""
    opened = queue.schema.opened
    times = queue.schema.items.filter(**{f"{opened}__lte": datetime.fromtimestamp(until, UTC)}).order_by(f"-{opened}")
    divide = times.values_list(opened, flat=True)[int(SHARE_REPLAYED * times.count()) :].first()
    start = max(divide.timestamp() if divide else until, until - USUAL_DAYS * DAY)
    return timezone.localtime(datetime.fromtimestamp(start, UTC)).replace(hour=0, minute=0, second=0, microsecond=0)


def _replay(
    queue: Queue, at: datetime, days: int, until: float, effort: float, progress: Progress
) -> tuple[Mornings, dict[str, Any]]:
    first = timezone.localtime(at).replace(hour=HOUR_OF_REPLAY, minute=0, second=0, microsecond=0)
    first += timedelta(days=first < at)
    days = min(days, int((until - first.timestamp()) // DAY) + 1)
    if days < 1:
        raise Refusal(f"The {queue.name} on record end before {first:%Y-%m-%d %H:%M}. Replay from an earlier day.")
    candidate, facts = queue.fit(at, progress), queue.facts_since(at.timestamp())
    moments = [(first + timedelta(days=day)).timestamp() for day in range(days)]
    settings, outcomes = queue.settings_model.current(), queue.hindsight(facts, until)
    rows, attributes, notices = [], [], []
    for day, (moment, scores) in enumerate(
        zip(moments, queue.score(facts, candidate.parameters, moments), strict=True)
    ):
        progress(f"Replaying day {day + 1:,} of {days:,}", day / days)
        context = queue.context(facts, moment)
        items = queue.open_items(facts, moment, context, scores, candidate.parameters, settings)
        notices += items.state.notice[:1].tolist()
        outcome = outcomes(items.keys, moment)
        is_candidate = queue.can_be_saved(items.state) & ~np.isnan(outcome)
        items = items.take(is_candidate)
        rows.append(_candidates(queue, items.state, outcome[is_candidate]).assign(day=day))
        attributes.append(items.attributes.adding(items.state.only(queue.measures).arrays).frame)
        if sum(map(len, rows)) > MOST_ROWS:
            break
    days, opened = len(rows), facts.items[queue.schema.opened]
    arrivals = (opened >= at.timestamp()) & (opened <= at.timestamp() + days * DAY) & ~queue.is_void(facts.items)
    mornings = Mornings(
        pd.concat(rows).rename_axis("item").reset_index(),
        pd.concat(attributes, ignore_index=True).astype("category"),
        days,
        turns=effort * int(arrivals.sum()) / days,
    )
    if not mornings.catchable:
        raise Refusal(f"On those days there were no {queue.positives} to catch with enough notice. Replay other days.")
    about = {"notice_hours": float(np.median(notices)) / HOUR, "leaks": list(candidate.figures["leaks"])}
    return mornings, about | {"first_day": first.date().isoformat(), "per_day": mornings.turns}


def _candidates(queue: Queue, state: Columns, outcome: Floats) -> pd.DataFrame:
    columns = {"outcome": outcome, "tie_break": state["tie_break"], f"rule {MODEL_ALONE}": state["probability"]}
    columns |= {f"rule {key}": rule.score(state) for key, rule in queue.simple_rules.items()}
    columns |= {f"signal {key}": signal.values(state) for key, signal in queue.signals.items()}
    return pd.DataFrame(columns, index=state.keys)
