"""The replay, on this installation's own verdicts."""

from datetime import UTC, datetime, timedelta
from typing import Any

import pandas as pd
from django.conf import settings
from django.utils import timezone

from background.catalogue import Progress
from core.refusal import Refusal
from intake.selectors import attributes_known
from scoring.registry.models import Study
from triage import selectors
from triage.ml.history import History
from triage.ml.model import QualityModel
from triage.ml.replay import RECOMMENDED, replay
from triage.models import JOB, Item, TriageSettings

LEARNED_SHARE = 0.7
LEAST_LATER = 20
MOST_DAYS = 100 * 365
USUAL_DAYS = 180


def backtest(job: object, study: Study, progress: Progress) -> dict[str, Any]:
    # Processes that never train are spared importing scikit-learn and XGBoost.
    from triage.ml import training  # noqa: PLC0415

    asked, terms = study.asked, TriageSettings.current()
    if (costs := terms.costs) is None:
        raise Refusal("A replay needs the costs. Set bad_sold, good_recycled and check first.")
    at = datetime.fromisoformat(asked["at"]) if asked.get("at") else None
    earlier, later, at = _split(at, min(asked.get("days") or USUAL_DAYS, MOST_DAYS))
    if len(later) < LEAST_LATER:
        raise Refusal(f"A replay needs {LEAST_LATER} later verdicts to judge by, and there are {len(later):,}.")
    candidate = training.train(earlier, attributes_known(JOB), settings.TIME_ZONE, progress)
    progress("Costing the policies")
    policies = replay(QualityModel.from_json(candidate.parameters), earlier, later, costs, terms.cap, asked["effort"])

    when = (
        f"up to {timezone.localtime(at):%Y-%m-%d %H:%M}" if at else "drawn at random, since their times are too alike"
    )
    verdict = _verdict(policies, terms)
    lines = [f"Learned from {len(earlier.verdicts):,} verdicts {when}, and judged on {len(later):,} others.", verdict]
    lines += [
        f"{own['title']:<24}{own['cost']:9.2f} ({own['interval'][0]:.2f} to {own['interval'][1]:.2f}), "
        f"promised {own['promised']:.2f}, {own['share_checked']:.1%} checked"
        for own in policies.values()
    ]
    return {
        "at": at and at.isoformat(),
        "learned_from": len(earlier.verdicts),
        "judged_on": len(later),
        "terms": terms.terms,
        "cost_per_item": {key: own["cost"] for key, own in policies.items()},
        # A list, because PostgreSQL would not keep the order of keys.
        "policies": [{"policy": key} | own for key, own in policies.items()],
        "verdict": verdict,
        "lines": lines,
    }


def _split(at: datetime | None, days: int) -> tuple[History, pd.DataFrame, datetime | None]:
    now = timezone.now()
    if at is None:
        verdicts = selectors.history(now).verdicts
        cut = verdicts["received_at"].quantile(LEARNED_SHARE, interpolation="lower")
        if verdicts.empty or (verdicts["received_at"] > cut).mean() < (1 - LEARNED_SHARE) / 2:
            # Not by `draw`, which is low for every audit.
            learned = verdicts.sample(frac=LEARNED_SHARE, random_state=0).sort_values(["received_at", "draw"])
            return History(learned, learned, now.timestamp()), verdicts.drop(learned.index), None
        at = datetime.fromtimestamp(cut, UTC)
    following = Item.objects.filter(selectors.SAMPLED, received_at__gt=at, received_at__lte=at + timedelta(days=days))
    return selectors.history(at), selectors.facts(following, selectors.MOST_VERDICTS, now).query("has_outcome"), at


def _verdict(policies: dict[str, dict[str, Any]], terms: TriageSettings) -> str:
    own = policies[RECOMMENDED]
    if own["share_checked"] == 1:
        return "Checking everything is recommended: no thresholds promised to cost less."
    found = f"The recommended thresholds cost {own['cost']:.2f} per item, with {own['share_checked']:.0%} checked"
    if terms.check is None:
        return f"{found}. That is for mistakes alone, since the cost of checking is not set."
    if own["interval"][1] < terms.check:
        return f"{found}: less than the {terms.check:g} of checking everything."
    if own["interval"][0] > terms.check:
        return f"{found}: more than the {terms.check:g} of checking everything."
    return f"{found}: too close to the {terms.check:g} of checking everything to tell."
