"""What final decisions have really cost, beside what their thresholds promised."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import pandas as pd
from django.db.models import Count, DateField, F, Q, QuerySet, Sum
from django.db.models.functions import TruncWeek
from django.utils import timezone

from scoring.ml.judging.estimates import Estimate
from triage import selectors
from triage.models import Decision, Item, Outcome, OutcomeSource, Thresholds

WEEKS = 12
COUNTED = ["items", "checked", "audited", "mistakes_in_audits", "returns", "waiting"]


@dataclass(frozen=True)
class RealisedCosts:
    weeks: pd.DataFrame
    """By the week of receipt: the counts, and the promised and realised cost per item."""
    promised: float
    realised: Estimate
    """Checks, audits and returns as counted, and good items recycled as audits suggest."""
    eventual: Estimate
    """Once the bench has caught up, and every bad item that audits suggest was sold is back."""
    bad_among_sold: Estimate
    good_among_recycled: Estimate

    @classmethod
    def lately(cls) -> Self | None:
        groups = _groups()
        if groups.empty:
            return None
        size = groups["items"].sum()
        is_sold = groups["decision"] == Decision.SELL
        is_recycled = groups["decision"] == Decision.RECYCLE
        bad_rate = _rate(groups[is_sold])
        good_rate = _rate(groups[is_recycled])
        # An audit puts its own item right.
        unchecked = groups["items"] - groups["drawn"]
        if_all_good = (groups["good_recycled"] * unchecked).where(is_recycled, 0)
        cost_of_checks = groups["check"] * (groups["checked"] + groups["audited"])
        cost_of_returns = groups["bad_sold"] * groups["returns"]
        counted = cost_of_checks + cost_of_returns
        groups = groups.assign(
            promised=groups["promised"] * groups["items"],
            realised=counted + good_rate.value * if_all_good,
        )
        weeks = groups.groupby("week")[[*COUNTED, "promised", "realised"]].sum()
        weeks["promised"] /= weeks["items"]
        weeks["realised"] /= weeks["items"]

        in_recycling = good_rate.times(if_all_good.sum())
        in_selling = bad_rate.times((groups["bad_sold"] * unchecked)[is_sold].sum())
        come_back = cost_of_returns[is_sold].sum()
        to_come = Estimate(
            max(in_selling.value - come_back, 0),
            max(in_selling.low - come_back, 0),
            max(in_selling.high - come_back, 0),
        )
        still_to_check = (groups["check"] * groups["waiting"]).sum()
        realised = Estimate.total([in_recycling], counted.sum()).times(1 / size)
        in_the_end = Estimate.total([in_recycling, to_come], counted.sum() + still_to_check)
        eventual = in_the_end.times(1 / size)
        return cls(weeks, groups["promised"].sum() / size, realised, eventual, bad_rate, good_rate)


def other_returns() -> QuerySet[Item]:
    """The period's returns that are in no cost, as their items have no final decision from it."""
    returned = Item.objects.filter(returned_at__gte=timezone.now() - timedelta(weeks=WEEKS))
    return returned.exclude(_is_in_the_results()).order_by("-returned_at", "-pk")


def _is_in_the_results() -> Q:
    return Q(
        decided_at__gte=timezone.now() - timedelta(weeks=WEEKS),
        thresholds__promised__isnull=False,
    )


def _groups() -> pd.DataFrame:
    """Counts by week, decision and thresholds, beside the costs that those were tuned for."""
    bad_sold = Q(decision=Decision.SELL, outcome=Outcome.BAD)
    good_recycled = Q(decision=Decision.RECYCLE, outcome=Outcome.GOOD)
    is_wrong = bad_sold | good_recycled
    is_sampled = Q(weight__gt=0) & selectors.SAMPLED
    is_inspected = ~Q(outcome="") & ~Q(outcome_source=OutcomeSource.RETURN)
    priced = Thresholds.objects.exclude(promised=None)
    items = Item.objects.filter(_is_in_the_results())
    week = TruncWeek("received_at", output_field=DateField())
    groups = items.values("decision", "thresholds", week=week).annotate(
        items=Count("pk"),
        checked=Count("pk", filter=Q(decision=Decision.CHECK) & is_inspected),
        audited=Count("pk", filter=Q(is_audit=True) & is_inspected),
        drawn=Count("pk", filter=Q(is_audit=True)),
        waiting=Count("pk", filter=Q(is_open=True)),
        mistakes_in_audits=Count("pk", filter=is_sampled & is_wrong),
        returns=Count("returned_at"),
        sampled=Sum("weight", filter=is_sampled, default=0),
        squares=Sum(F("weight") * F("weight"), filter=is_sampled, default=0),
        wrong=Sum("weight", filter=is_sampled & is_wrong, default=0),
    )
    counts = pd.DataFrame(groups)
    if counts.empty:
        return counts
    terms = pd.DataFrame(priced.values("pk", "promised", "bad_sold", "good_recycled", "check"))
    return counts.join(terms.set_index("pk").astype(float).fillna(0), on="thresholds")


def _rate(groups: pd.DataFrame) -> Estimate:
    sampled, squares, wrong = groups[["sampled", "squares", "wrong"]].sum()
    if not sampled:
        return Estimate.of_rate(0, 0)
    return Estimate.of_rate(wrong / sampled, sampled**2 / squares)
