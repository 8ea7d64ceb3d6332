"""The defect report, realised against promised cost, and the replay."""

from datetime import timedelta

from django.core.exceptions import BadRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import SignedInRequest, open_to
from accounts.models import Role
from core import bulk, exports
from intake.selectors import attribute_names
from scoring.registry import charts, studies
from triage import selectors
from triage.items import listing
from triage.job import triage
from triage.models import JOB, Item, OutcomeSource
from triage.reports import defects
from triage.reports.forms import DefectsForm
from triage.reports.results import WEEKS, RealisedCosts, other_returns

USUAL_DAYS = 30
CLUSTERS_SHOWN = 12
RETURNS_NAMED = 20
LEAST_DECISIONS = 100
MOST_UNDECIDED = 0.1
"""Checks and releases become final at different times, so a part of the items is no fair sample."""


@open_to(Role.INSPECTOR)
@require_GET
def defect_report(request: SignedInRequest) -> HttpResponseBase:
    if not (form := DefectsForm(request.GET)).is_valid():
        raise BadRequest
    now, asked = timezone.now(), form.cleaned_data
    judged = Item.objects.filter(judged_at__isnull=False)
    returned_later = Item.objects.filter(returned_at__isnull=False).exclude(outcome_source=OutcomeSource.RETURN)
    if days := USUAL_DAYS if asked["days"] is None else asked["days"]:
        judged = judged.filter(judged_at__gt=now - timedelta(days=days))
        returned_later = returned_later.filter(returned_at__gt=now - timedelta(days=days))
    verdicts = selectors.facts(judged, selectors.MOST_VERDICTS, now)
    items = defects.with_reasons(verdicts, bulk.read(returned_later, ["return_reason"])["return_reason"])
    sampled, names, reason = items[items["weight"] > 0], attribute_names(JOB), asked["reason"]
    reasons, overall = defects.by_reason(items), defects.rate_of(sampled, reason)
    groups = list(defects.by_attribute(sampled, [name for name in names if asked["attribute"] in ("", name)], reason))
    if (wanted := request.GET.get("format")) in ("csv", "reasons"):
        name, rows = ("reason", reasons) if wanted == "reasons" else ("attribute", list(map(vars, groups)))
        flat = (
            row | {"rate": row["rate"].value, "rate_low": row["rate"].low, "rate_high": row["rate"].high}
            for row in rows
        )
        return exports.download(f"defects by {name}", exports.flattened(flat, [], [name]))
    if not asked["attribute"]:
        # A column that inspection fills in would head the list, and explain nothing.
        leaks = published.version.figures["leaks"] if (published := selectors.publication()) else {}
        clusters = (group for group in groups if group.rate.low > overall.value and group.attribute not in leaks)
        groups = sorted(clusters, key=lambda group: -group.rate.low)[:CLUSTERS_SHOWN]
    form.fields["reason"].widget.choices = [("", "Any"), *((row["reason"],) * 2 for row in reasons)]
    form.fields["attribute"].widget.choices = [("", "Those that stand out"), *((name, name) for name in names)]
    context = {"form": form, "asked": asked, "inspected": len(sampled), "overall": overall}
    is_cut_short = len(verdicts) == selectors.MOST_VERDICTS
    return render(
        request,
        "triage/reports/defects.html",
        context | {"reasons": reasons, "groups": groups, "is_cut_short": is_cut_short},
    )


@require_GET
def results(request: SignedInRequest) -> HttpResponseBase:
    found = RealisedCosts.lately()
    weeks = found.weeks.reset_index().to_dict("records") if found else []
    if request.GET.get("format") == "csv":
        return exports.download("triage by week", exports.flattened(weeks, [], ["week"]))
    returns = other_returns()
    if request.GET.get("format") == "returns":
        return exports.download("other returns", exports.flattened(listing.in_parts(returns), attribute_names(JOB)))
    series = {name.title(): [(week["week"], week[name]) for week in weeks] for name in ("realised", "promised")}
    items, undecided = sum(week["items"] for week in weeks), selectors.undecided().count()
    context = {
        "results": found,
        "weeks": weeks[::-1],
        "period": WEEKS,
        "waiting": sum(week["waiting"] for week in weeks),
        "other_returns": returns[:RETURNS_NAMED],
        "other_returns_count": returns.count(),
        "items": items,
        "undecided": undecided,
        "is_too_early": items < LEAST_DECISIONS or undecided > MOST_UNDECIDED * items,
        "by_week": charts.lines("Cost by week", ("Week", "day"), ("Cost per item", "number"), series),
    }
    return render(request, "triage/reports/results.html", context)


@require_http_methods(["GET", "POST"])
def replay(request: SignedInRequest) -> HttpResponseBase:
    if request.method == "POST":
        studies.request(triage, "replay", request.user, effort=studies.USUAL_EFFORT)
        return redirect("triage:replay")
    status = studies.status(triage, "replay")
    result = status.study.result if status.study else {}
    if request.GET.get("format") == "csv":
        return exports.download("triage replay", exports.flattened(result.get("policies", []), [], ["policy"]))
    is_outdated = result and result["terms"] != triage.settings_model.current().terms
    return render(
        request, "triage/reports/replay.html", {"replay": status, "result": result, "is_outdated": is_outdated}
    )
