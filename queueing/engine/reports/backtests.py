"""Training on the past, replaying the days that followed, and saying what came of it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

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
from queueing.engine.deadlines.selectors import timekeeping
from queueing.engine.models import RuleData
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.priority import Term
from queueing.engine.reports import replay
from queueing.engine.reports.replay import ReplayDays
from queueing.engine.rules import rulebook
from queueing.engine.worktime.calendars import Calendar
from scoring.ml.judging.replays import REPLAYED_SHARE, USUAL_DAYS, Difference, ReplayPeriod
from scoring.registry.models import Study

PRIORITY = "priority"
MODEL_ALONE = "model_alone"
HOUR_OF_REPLAY = 9
LEAST_DAYS = 10
MOST_ROWS = 3_000_000
EFFORTS = (0.25, 0.5, 1, 2, 4)
SEARCH_STEPS = (20, 10, 10, 5)


@dataclass(frozen=True)
class Replayed:
    days: ReplayDays
    mornings: list[datetime]
    notice: float
    leaks: list[str]


def backtest(
    queue: Queue,
    period: ReplayPeriod,
    effort: float,
    progress: Progress,
) -> tuple[dict[str, Any], ReplayDays]:
    progress(f"Reading the {queue.plural}")
    until = queue.record_ends(time.time())
    if not np.isfinite(until):
        raise Refusal(f"There are no {queue.plural} to replay. Load some history first.")
    cut = period.cut or _usual_cut(queue, until)
    rules = selectors.rules(queue)
    replayed = _replay(queue, cut, period.days, until, effort, progress)
    days = replayed.days
    scores = {PRIORITY: priority(queue, days, queue.terms(rules), replayed.leaks)}
    rivals = [*queue.rivals(), MODEL_ALONE]
    for key in rivals:
        scores[key] = days.rows[f"rule {key}"].to_numpy()

    def caught(key: str, times_the_effort: float = 1) -> Floats:
        at_effort = days.at_effort(times_the_effort)
        if key == PRIORITY:
            return at_effort.caught_by_day(scores[key])
        return at_effort.caught_with_ties_by_lot(scores[key])

    def by_effort(key: str) -> list[list[float]]:
        return [[effort * times, round(caught(key, times).sum())] for times in EFFORTS]

    by_day = {key: caught(key) for key in scores}
    found = _verdict_on_the_rules(queue, by_day)
    result = {
        "notice_hours": replayed.notice / HOUR,
        "leaks": replayed.leaks,
        "stakes": queue.stakes_in_words(),
        "first_day": replayed.mornings[0].date().isoformat(),
        "dates": [morning.date().isoformat() for morning in replayed.mornings],
        "has_calendar": timekeeping(queue.schema).has_calendars,
        "per_day": days.turns,
        "at": _written(cut),
        "days": days.days,
        "effort": effort,
        "acted_on": len(days.picks(scores[PRIORITY])),
        "catchable": days.catchable,
        # A list, because PostgreSQL does not keep the order of an object's keys.
        "titles": list(titles(queue).items()),
        "caught": {key: round(by_day[key].sum()) for key in scores},
        "intervals": {key: replay.interval(by_day[key]) for key in scores},
        "lead_over": {key: replay.interval(by_day[PRIORITY] - by_day[key]) for key in rivals},
        "verdict": str(found),
        "verdict_parts": found._asdict(),
        "by_day": {key: by_day[key].tolist() for key in scores},
        "by_effort": {key: by_effort(key) for key in scores},
        "rules": rules,
    }
    result["lines"] = list(_lines(queue, result))
    return result, days


def suggest(
    queue: Queue,
    result: dict[str, Any],
    later: ReplayDays,
    progress: Progress,
) -> dict[str, Any]:
    """Searches the days before a replay, with an earlier model, and reports on its own."""
    until = datetime.fromisoformat(result["at"]).timestamp()
    cut = _usual_cut(queue, until)
    rules = selectors.rules(queue)
    earlier = _replay(queue, cut, USUAL_DAYS, until, result["effort"], progress).days
    progress("Searching for better weights")
    suggested = _with_best_weights(queue, earlier, rules, result["leaks"])

    def caught(days: ReplayDays, tried: list[RuleData]) -> Floats:
        return days.caught_by_day(priority(queue, days, queue.terms(tried), result["leaks"]))

    def totals(days: ReplayDays) -> dict[str, int]:
        return {
            "present": int(caught(days, rules).sum()),
            "suggested": int(caught(days, suggested).sum()),
        }

    if suggested == rules:
        words = "On the earlier days, no weights did clearly better than the present ones."
    else:
        subject = "On the later days, the suggested weights"
        found = verdict(
            subject,
            caught(later, suggested),
            "the present ones",
            caught(later, rules),
            queue,
        )
        words = str(found)
    return {
        "searched_from": _written(cut),
        "at": result["at"],
        "rules": rules,
        "suggested": suggested,
        "earlier": totals(earlier),
        "later": totals(later),
        "verdict": words,
        "is_clearly_better": _clearly_wins(caught(later, suggested), caught(later, rules)),
    }


def priority(queue: Queue, days: ReplayDays, terms: Sequence[Term], leaks: Sequence[str]) -> Floats:
    for term in terms:
        leaked = [test.attribute for test in term.tests if test.attribute in leaks]
        if leaked and term.weight:
            raise Refusal(
                f"The rule “{term.name}” tests {leaked[0]}, which is filled in afterwards, so a "
                "replay would see the future. Switch the rule off, or mark the attribute as known "
                "at the start.",
            )
    signal_names = {id(signal): f"signal {key}" for key, signal in queue.signals.items()}
    return days.priority(terms, signal_names)


def titles(queue: Queue) -> dict[str, str]:
    simple = {key: rule.title for key, rule in queue.rivals().items()}
    return {PRIORITY: "Today's rules", **simple, MODEL_ALONE: "The model alone"}


class Verdict(NamedTuple):
    counts: str
    judgement: str

    def __str__(self) -> str:
        return f"{self.counts} {self.judgement}"


def verdict(subject: str, caught: Floats, rival_name: str, rival: Floats, queue: Queue) -> Verdict:
    """Both catches are by day."""
    total = round(caught.sum())
    rival_total = round(rival.sum())
    ours = f"1 of the {queue.positives}" if total == 1 else f"{total:,} {queue.positives}"
    counts = f"{subject} caught {ours}, against {rival_total:,} for {rival_name}."
    if len(caught) < LEAST_DAYS:
        return Verdict(counts, "That is too few days to tell.")
    if total == rival_total:
        return Verdict(counts, "That is no better.")
    difference = Difference.of(*replay.interval(caught - rival))
    if total < rival_total and difference is Difference.WORSE:
        return Verdict(counts, "That is clearly worse.")
    if total > rival_total and difference is Difference.BETTER:
        return Verdict(counts, "That is clearly better.")
    return Verdict(counts, "The difference is too small to be sure of.")


@lru_cache(maxsize=2)
def replay_days_of(study_id: int, made_at: datetime) -> ReplayDays:
    data = Study.objects.values_list("data", flat=True).get(pk=study_id)
    return ReplayDays.from_bytes(bytes(data))


def _with_best_weights(
    queue: Queue,
    days: ReplayDays,
    rules: list[RuleData],
    leaks: list[str],
) -> list[RuleData]:
    free = [rule for rule in rules if rulebook.weighs_a_signal(rule)]
    fixed = [rule for rule in rules if rule not in free]
    weights = replay.best_weights(
        days,
        fixed=priority(queue, days, queue.terms(fixed), leaks),
        measures=days.rows[[f"signal {rule['signal']}" for rule in free]].to_numpy(float),
        start=np.array([rule["weight"] for rule in free]),
        steps=SEARCH_STEPS,
    )
    found = {rule["id"]: float(weight) for rule, weight in zip(free, weights, strict=True)}
    return [rule | {"weight": found.get(rule["id"], rule["weight"])} for rule in rules]


def _clearly_wins(caught: Floats, rival: Floats) -> bool:
    difference = Difference.of(*replay.interval(caught - rival))
    return len(caught) >= LEAST_DAYS and difference is Difference.BETTER


def _verdict_on_the_rules(queue: Queue, by_day: dict[str, Floats]) -> Verdict:
    by_rules = by_day[PRIORITY]
    by_model = by_day[MODEL_ALONE]
    rival = max(queue.rivals(), key=lambda key: by_day[key].sum())
    found = verdict("Today's rules", by_rules, f"“{titles(queue)[rival]}”", by_day[rival], queue)
    if not _clearly_wins(by_model, by_rules):
        return found
    advice = f"The model alone caught {by_model.sum():,.0f}, so its rule may deserve more weight."
    return Verdict(found.counts, f"{found.judgement} {advice}")


def _lines(queue: Queue, result: dict[str, Any]) -> Iterator[str]:
    first = datetime.fromisoformat(result["first_day"])
    notice = ""
    if result["notice_hours"]:
        length = wording.duration(result["notice_hours"] * HOUR)
        if result["has_calendar"]:
            length = f"{result['notice_hours']:.1f} working hours"
        notice = f" with at least {length} of notice"
    yield (
        f"Over {counted(result['days'], 'day')} from {first.day} {first:%b %Y}, "
        f"the team acts on {result['per_day']:.1f} {queue.plural} a day{notice}. "
        f"There were {result['catchable']:,} {queue.positives} to catch. {result['stakes']}"
    ).rstrip()
    for key, title in result["titles"]:
        low, high = result["intervals"][key]
        yield f"{title:<32}{result['caught'][key]:>7,}  (likely {low:,} to {high:,})"
    yield result["verdict"]


def _written(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")


def _at_hour(moment: datetime, hour: int) -> datetime:
    return timezone.localtime(moment).replace(hour=hour, minute=0, second=0, microsecond=0)


def _usual_cut(queue: Queue, until: float) -> datetime:
    """The midnight after which three in ten items came, or half a year back if that is later."""
    opened = queue.schema.opened
    items = queue.schema.items.filter(**{f"{opened}__lte": datetime.fromtimestamp(until, UTC)})
    latest_first = items.order_by(f"-{opened}").values_list(opened, flat=True)
    divide = latest_first[int(REPLAYED_SHARE * items.count()) :].first()
    cut = max(divide.timestamp() if divide else until, until - USUAL_DAYS * DAY)
    return _at_hour(datetime.fromtimestamp(cut, UTC), 0)


def _replay(
    queue: Queue,
    cut: datetime,
    most_days: int,
    until: float,
    effort: float,
    progress: Progress,
) -> Replayed:
    first = _at_hour(cut, HOUR_OF_REPLAY)
    if first < cut:
        first += timedelta(days=1)
    count = min(most_days, int((until - first.timestamp()) // DAY) + 1)
    calendar = timekeeping(queue.schema).calendar
    mornings = _working_mornings([first + timedelta(days=day) for day in range(count)], calendar)
    mornings = [morning for morning in mornings if morning >= cut]
    if not mornings:
        raise Refusal(
            (
                f"The {queue.plural} on record end before {first:%Y-%m-%d %H:%M}. "
                "Replay from an earlier day."
            ),
        )
    candidate = queue.fit(cut, progress)
    facts = queue.facts_since(cut.timestamp())
    settings = queue.settings_model.current()
    outcomes = queue.hindsight(facts, until)
    moments = [morning.timestamp() for morning in mornings]

    rows = []
    attributes = []
    notices = []
    for day, scores in enumerate(queue.score(facts, candidate.parameters, moments)):
        progress(f"Replaying day {day + 1:,} of {len(moments):,}", day / len(moments))
        moment = moments[day]
        context = queue.context(facts, moment, candidate.parameters)
        items = queue.open_items(facts, moment, context, scores, candidate.parameters, settings)
        notices += items.state.notice[:1].tolist()
        outcome = outcomes(items.keys, moment)
        counts = queue.can_be_saved(items.state) & ~np.isnan(outcome)
        items = items.take(counts)
        rows.append(_rows(queue, items.state, outcome[counts]).assign(day=day))
        attributes.append(items.attributes.adding(items.state.only(queue.measures).arrays).frame)
        if sum(map(len, rows)) > MOST_ROWS:
            break

    # What arrives on a day off is work for the days around it.
    days_covered = (
        count if len(rows) == len(moments) else (mornings[len(rows)].date() - first.date()).days
    )
    days = ReplayDays(
        pd.concat(rows).rename_axis("item").reset_index(),
        pd.concat(attributes, ignore_index=True).astype("category"),
        days=len(rows),
        turns=effort * _arrivals(queue, facts, cut.timestamp(), days_covered) / len(rows),
    )
    if not days.catchable:
        raise Refusal(
            (
                f"On those days there were no {queue.positives} to catch with enough notice. "
                "Replay other days."
            ),
        )
    leaks = list(candidate.figures["leaks"])
    return Replayed(days, mornings[: len(rows)], float(np.nanmedian(notices)), leaks)


def _working_mornings(mornings: list[datetime], calendar: Calendar) -> list[datetime]:
    """Those of the days on which the team works, by its own clock, and not before it opens."""
    if calendar.is_always_open:
        return mornings
    zone = ZoneInfo(calendar.zone)
    worked = [morning for morning in mornings if not calendar.closure_on(morning.date())]
    moments = np.array([morning.replace(tzinfo=zone).timestamp() for morning in worked])
    starts = calendar.first_moment_with(calendar.worked_by(moments) + 1) - 1
    return [datetime.fromtimestamp(start, zone) for start in starts.tolist()]


def _arrivals(queue: Queue, facts: Facts, since: float, days: int) -> int:
    opened = facts.items[queue.schema.opened]
    is_in_those_days = (opened >= since) & (opened <= since + days * DAY)
    return int((is_in_those_days & ~queue.is_void(queue.as_judged(facts, time.time()))).sum())


def _rows(queue: Queue, state: Columns, outcome: Floats) -> pd.DataFrame:
    columns = {
        "outcome": outcome * queue.stakes(state),
        "tie_break": state["tie_break"],
        f"rule {MODEL_ALONE}": state["probability"],
    }
    for key, rule in queue.rivals().items():
        columns[f"rule {key}"] = rule.score(state)
    for key, signal in queue.signals.items():
        columns[f"signal {key}"] = signal.values(state)
    return pd.DataFrame(columns, index=state.keys)
