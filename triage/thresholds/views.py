"""The tuning page. Its figures follow the form, and nothing changes until they are applied."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Count
from django.db.models.functions import TruncDate
from django.http import HttpResponse, JsonResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest
from background.models import Run
from core import exports
from core.refusal import Refusal
from intake.storing import revisions
from triage import selectors
from triage.items import listing
from triage.ml.optimiser import Costs, Cuts, Policy
from triage.ml.quotes import CHECK_EVERYTHING, Evidence, Quote
from triage.models import JOB, Item, Thresholds, TriageSettings
from triage.thresholds import figures, tuning
from triage.thresholds.forms import TuningForm, as_typed

PER_PAGE = 10
LEAST_DAYS = 3
PACE_OVER = timedelta(days=14)


@dataclass(frozen=True)
class PolicyRow:
    title: str
    quote: Quote
    words: str
    low: str
    high: str
    is_over_the_cap: bool
    is_recommended: bool


@require_http_methods(["GET", "POST"])
def page(request: SignedInRequest) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        rows = map(listing.of_thresholds, selectors.all_thresholds())
        return exports.download("thresholds", exports.flattened(rows, []))
    with revisions.held_for(request, JOB):
        form = _form(request.POST or request.GET)
        if request.method == "POST" and form.is_valid() and _apply(request, form):
            return redirect("triage:tuning")
    history = Paginator(selectors.all_thresholds(), PER_PAGE).get_page(request.GET.get("page"))
    context = _preview(form) | {"waiting": selectors.waiting(), "page": history}
    return render(request, "triage/thresholds/tuning.html", context)


@require_GET
def preview(request: SignedInRequest) -> JsonResponse:
    context = _preview(TuningForm(request.GET))
    parts = {
        "quote": render_to_string("triage/thresholds/_quote.html", context, request),
        "policies": render_to_string("triage/thresholds/_policies.html", context, request),
    }
    return JsonResponse({"parts": parts} | context["drawn"])


@require_POST
def settle(request: SignedInRequest, proposal: int) -> HttpResponse:
    answer = request.POST.get("answer")
    if answer not in ("approve", "decline"):
        raise BadRequest
    try:
        tuning.settle(request.user, proposal, approved=answer == "approve")
        messages.success(
            request,
            "The new thresholds are in use."
            if answer == "approve"
            else "The thresholds stay as they are.",
        )
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    return redirect("triage:tuning")


def _form(asked: QueryDict) -> TuningForm:
    in_force = _as_typed(selectors.in_force())
    data = asked.dict() if "audit_share" in asked else dict(in_force)
    if not data.get("by_hand"):
        # The page fills these in with the recommended ones, which is no change of the person's.
        for name in ("low", "high"):
            data[name] = data[f"initial-{name}"] = in_force[name]
    return TuningForm(data, initial=in_force)


def _apply(request: SignedInRequest, form: TuningForm) -> bool:
    try:
        applied = tuning.apply(request.user, form.instance, form.cuts)
    except Refusal as refusal:
        form.add_error(None, str(refusal))
        return False
    messages.success(request, f"Applied. {applied}.")
    return True


def _as_typed(present: Thresholds) -> dict[str, str]:
    settings = TriageSettings.current()
    return {
        "bad_sold": as_typed(settings.bad_sold),
        "good_recycled": as_typed(settings.good_recycled),
        "check": as_typed(settings.check),
        "max_checked": as_typed(settings.max_checked, 100),
        "audit_share": as_typed(settings.audit_share, 100),
        "low": as_typed(present.low, 100),
        "high": as_typed(present.high, 100),
        "by_hand": "on" if present.is_by_hand else "",
    }


def _compared(shown: tuning.Draft, present: Thresholds, evidence: Evidence) -> str:
    drafted = shown.thresholds
    if drafted.terms != present.terms or drafted.version_id != present.version_id:
        return "Not applied yet"
    if drafted.cuts == present.cuts:
        return "In use"
    shift = shown.quote.shift_from(evidence.shares(present.cuts))
    if not drafted.is_by_hand and shift < tuning.WORTH_APPLYING:
        return "About the same as now"
    return "Not applied yet"


def _preview(form: TuningForm) -> dict[str, Any]:
    """`drawn` is for the page's script: the thresholds, the charts, and if they can be applied."""
    evidence, survey = selectors.evidence() or (Evidence.none(), None)
    present = selectors.in_force()
    has_evidence = survey is not None and evidence.is_enough
    context: dict[str, object] = {"form": form, "present": present, "has_evidence": has_evidence}
    if not has_evidence:
        context["training"] = Run.objects.filter(work="train", subject=JOB).first()
    if survey is None or not has_evidence or not form.is_valid():
        return context | {"drawn": {"charts": {}, "canApply": form.is_valid()}}
    terms = form.instance
    shown = tuning.draft(evidence, survey.version_id, terms, form.cuts)
    quote = shown.quote
    cuts = quote.cuts
    charts = {
        "distribution": figures.distribution(evidence, cuts),
        "roc": figures.roc(evidence, cuts),
    }
    costs = terms.costs
    if costs:
        best = evidence.recommended(costs, terms.cap)
        both = evidence.tuned(costs, terms.cap)
        charts |= {
            "surface": figures.surface(evidence, costs, terms.cap, best.cuts, cuts),
            "policies": figures.policies(evidence, costs, both.cuts),
            "capacity": figures.capacity(evidence, costs, quote),
        }
        workload = quote.checked + quote.audited(terms.audit_share)
        context |= {
            "quote": quote,
            "terms": terms,
            "draft": shown.thresholds,
            "best": best,
            "checks_everything": best.cuts == CHECK_EVERYTHING,
            "saving": 1 - quote.cost.value / terms.check if terms.check else None,
            "audited": quote.audited(terms.audit_share),
            "throughput": 1 / workload if workload else None,
            "items_a_day": round(_verdicts_a_day() / workload) if workload else 0,
            "unscored": 1 - evidence.scored_share,
            "survey": survey,
            "policies": _policies(evidence, costs, terms.cap, best.cuts),
            "is_over_the_cap": shown.is_over_the_cap,
            "standing": _compared(shown, present, evidence),
        }
    typed = {name: as_typed(share, 100) for name, share in vars(cuts).items()}
    return context | {
        "drawn": {"charts": charts, "cuts": typed, "canApply": not shown.is_over_the_cap},
    }


def _policies(evidence: Evidence, costs: Costs, cap: float, recommended: Cuts) -> list[PolicyRow]:
    rows: list[PolicyRow] = []
    for policy in Policy:
        quote = evidence.tuned(costs, cap, policy)
        # The most general policy may come down to a simpler one, which then takes the credit.
        is_credited = any(row.is_recommended for row in rows)
        row = PolicyRow(
            title=policy.value,
            quote=quote,
            words=str(Thresholds(low=quote.cuts.low, high=quote.cuts.high)),
            low=as_typed(quote.cuts.low, 100),
            high=as_typed(quote.cuts.high, 100),
            is_over_the_cap=policy is Policy.CHECK_ALL and cap < 1,
            is_recommended=quote.cuts == recommended and not is_credited,
        )
        rows.append(row)
    return rows


def _verdicts_a_day() -> float:
    """On a typical working day lately."""
    lately = Item.objects.filter(judged_at__gt=timezone.now() - PACE_OVER, inspector__isnull=False)
    days = lately.values(day=TruncDate("judged_at")).annotate(count=Count("pk"))
    counts = sorted(days.values_list("count", flat=True))
    return counts[len(counts) // 2] if len(counts) >= LEAST_DAYS else 0
