"""Feeds the simulated gadget factory in through the same loader as real files, and plays its staff."""

import time
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from background.catalogue import Progress, silently
from core import bulk
from core.units import DAY, HOUR
from intake.storing import revisions, simulated
from scoring.registry import configuration, services, studies
from triage import selectors
from triage.demo import simulation
from triage.items import deciding
from triage.job import triage
from triage.models import JOB, Item, Outcome, OutcomeSource
from triage.thresholds import tuning

DAYS_CHECKED_IN_FULL = 20
DAYS_OF_TRIAGE = 35
SETTINGS = {"bad_sold": "100", "good_recycled": "50", "check": "12", "audit_share": "0.05"}
SETTLED_AFTER = 9 * HOUR
"""Until then an item is left to whoever is trying the demo."""
RETURNED_WITHIN = 6 * DAY


def prepare(say: Progress) -> None:
    say("Simulating the gadget factory up to now")
    if selectors.publication() is None:
        began = time.time() - DAYS_OF_TRIAGE * DAY
        configuration.configure(triage, SETTINGS | {"defect_reasons": ", ".join(simulation.REASONS)})
        made = _made(began - DAYS_CHECKED_IN_FULL * DAY, began)
        simulated.load("items", _as_sent(made).join(_verdicts(made)))
        say(str(services.train(triage, datetime.fromtimestamp(began, UTC), silently)))
        catch_up()
        tuning.retune()
        studies.request(triage, "replay", actor=None, effort=studies.USUAL_EFFORT)
    catch_up()


def catch_up() -> bool:
    """Loads whatever has happened since the last gadget was made, and says whether that was anything."""
    gadgets = Item.objects.filter(reference__startswith=simulation.PREFIX, received_at__lte=timezone.now())
    if (last := gadgets.aggregate(last=Max("received_at"))["last"]) is None:
        return False
    now, oldest_open = time.time(), gadgets.filter(is_open=True).aggregate(at=Min("received_at", default=last))["at"]
    made = _made(max(oldest_open, last - timedelta(days=DAYS_OF_TRIAGE)).timestamp() - RETURNED_WITHIN, now)
    is_new = made["received_at"] > last.timestamp()
    simulated.load("items", _as_sent(made[is_new]))
    return bool(is_new.any() | _settle(made, now))


def _settle(made: pd.DataFrame, now: float) -> bool:
    """Releases and inspects what has waited long enough, and has customers send back bad gadgets."""
    unsettled = Item.objects.filter(outcome="", received_at__gte=datetime.fromtimestamp(made["received_at"].min(), UTC))
    due = unsettled.filter(received_at__lt=datetime.fromtimestamp(now - SETTLED_AFTER, UTC))
    due = due.exclude(held_until__gt=timezone.now())
    if (waiting := bulk.read(due.filter(decided_at=None), ["received_at"])["received_at"]).size:
        with transaction.atomic():
            deciding.finalise(waiting.index.tolist(), revisions.advance(JOB), at=waiting + SETTLED_AFTER)
    own = bulk.read(due, ["reference", "decision", "is_audit"]).reset_index(names="key")
    own = own.merge(made, left_on="reference", right_on="id")
    comes_back = own["received_at"] + own["returns_after"]
    is_inspected = deciding.goes_to_the_bench(own)
    own["at"] = np.where(is_inspected, own["received_at"] + SETTLED_AFTER, comes_back)
    own["outcome_source"] = np.select(
        [own["is_audit"], is_inspected],
        [OutcomeSource.AUDIT.value, OutcomeSource.CHECK.value],
        OutcomeSource.RETURN.value,
    )
    own = own[is_inspected | ((own["decision"] == "sell") & (comes_back < now))]
    simulated.load("items", own[["id", "outcome_source"]].join(_verdicts(own)))
    # The loader dates an outcome when it hears of it, and these were heard of long ago.
    bulk.update(Item, own.set_index("key")[["at"]].rename(columns={"at": "judged_at"}))
    return bool(waiting.size or own.size)


def _made(after: float, until: float) -> pd.DataFrame:
    first, last = (timezone.localdate(datetime.fromtimestamp(moment, UTC)) for moment in (after, until))
    days = (_day_of(first + timedelta(days=offset)) for offset in range((last - first).days + 1))
    made = pd.concat(days, ignore_index=True)
    return made[made["received_at"].between(after, until, inclusive="right")]


@lru_cache(maxsize=16)
def _day_of(day: date) -> pd.DataFrame:
    return simulation.day_of(day, settings.TIME_ZONE)


def _as_sent(made: pd.DataFrame) -> pd.DataFrame:
    return made.drop(columns=simulation.TRUTH).astype(
        dict.fromkeys(made.columns.drop([*simulation.TRUTH, "received_at"]), "str")
    )


def _verdicts(made: pd.DataFrame) -> pd.DataFrame:
    outcome = np.where(made["is_bad"], Outcome.BAD.value, Outcome.GOOD.value)
    return pd.DataFrame({"outcome": outcome, "defect_reason": made["fault"]}, index=made.index)
