"""The lists of items, from two of which decisions are released, and one item's page."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest, open_to
from accounts.models import Role, User
from core import exports
from core.refusal import Refusal
from core.words import counted
from intake.selectors import attribute_names
from intake.storing import revisions
from triage import selectors
from triage.bench import services
from triage.items import deciding, listing
from triage.items.forms import LARGEST_KEY, ReleaseForm, SearchForm
from triage.items.reasons import reasons_for
from triage.models import JOB, Decision, Item, Thresholds

PER_PAGE = 50
SCORES = {"score", "chance_good"}
"""Inspectors never see them in a list, because they may yet have the item in their hands."""


@open_to(Role.INSPECTOR)
@require_GET
def items(request: SignedInRequest) -> HttpResponseBase:
    revision, thresholds, search = revisions.current(JOB), selectors.in_force(), SearchForm(request.GET)
    tabs = _tabs(request.user, thresholds)
    is_automatic = thresholds.version_id and (thresholds.low > 0 or thresholds.high < 1)
    tab = request.GET.get("tab") or (Decision.SELL.value if is_automatic or not request.user.is_admin else "all")
    if tab not in tabs or not search.is_valid():
        raise Http404
    listed, wanted = tabs[tab][1], search.cleaned_data["q"]
    listed = listed.filter(reference__icontains=wanted) if wanted else listed
    if request.GET.get("format") == "csv":
        hidden = set() if request.user.is_admin else SCORES
        rows = ({name: cell for name, cell in row.items() if name not in hidden} for row in listing.in_parts(listed))
        return exports.download(f"items {tab}", exports.flattened(rows, attribute_names(JOB)))
    page = Paginator(listed.values_list("pk", flat=True), PER_PAGE).get_page(request.GET.get("page"))
    shown = listed.filter(pk__among=list(page))
    keys = dict(shown.values_list("reference", "pk"))
    context = {
        "tabs": [(key, title, own.count() if key in Decision.values else None) for key, (title, own) in tabs.items()],
        "tab": tab,
        "wanted": wanted,
        "page": page,
        "rows": [row | {"key": keys[row["id"]]} for row in listing.rows(shown) if row["id"] in keys],
        "can_release": tab in (Decision.SELL, Decision.RECYCLE),
        "thresholds": thresholds,
        "is_automatic": is_automatic,
        "waiting": selectors.waiting(),
        "needs_costs": thresholds.costs is None,
        "revision": revision,
        "unscored": selectors.unscored(thresholds).count(),
    }
    return render(request, "triage/items/items.html", context)


@open_to(Role.INSPECTOR)
@require_POST
def release(request: SignedInRequest) -> HttpResponse:
    if not (form := ReleaseForm(request.POST)).is_valid():
        raise BadRequest
    asked = form.cleaned_data
    try:
        if asked["everything"]:
            count = deciding.release_all(request.user, asked["decision"], asked["thresholds"], asked["revision"])
            others: dict[str, str] = {}
        else:
            count, others = deciding.release(request.user, asked["decision"], asked["items"])
        messages.success(request, f"Released {counted(count, 'item')} to {asked['decision']}.")
        for reference, why in others.items():
            messages.warning(request, f"{reference} was not released. {why}")
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    return redirect(reverse("triage:items", query={"tab": asked["decision"]}))


@require_http_methods(["GET", "POST"])
def item(request: SignedInRequest, key: int) -> HttpResponse:
    own = get_object_or_404(Item, pk=min(key, LARGEST_KEY))
    if request.method == "POST":
        try:
            services.undo(request.user, key, to_judge_again=False)
            messages.success(request, "The verdict is undone.")
        except Refusal as refusal:
            messages.warning(request, str(refusal))
        return redirect("triage:item", key)
    context = {
        "item": own,
        "row": listing.rows(Item.objects.filter(pk=key))[0],
        "readings": [(name, own.attributes[name]) for name in attribute_names(JOB) if name in own.attributes],
        "reasons": reasons_for(own),
    }
    return render(request, "triage/items/item.html", context)


def _tabs(user: User, thresholds: Thresholds) -> dict[str, tuple[str, QuerySet[Item]]]:
    released = Item.objects.filter(decided_at__isnull=False, is_audit=False).exclude(decision=Decision.CHECK)
    tabs = {
        "sell": ("To sell", selectors.to_release(thresholds, Decision.SELL).order_by("received_at", "pk")),
        "recycle": ("To recycle", selectors.to_release(thresholds, Decision.RECYCLE).order_by("received_at", "pk")),
        "released": ("Released", released.order_by("-decided_at", "-pk")),
    }
    if user.is_admin:
        tabs["check"] = "For the bench", selectors.for_the_bench(thresholds).order_by("received_at", "pk")
        tabs["verdicts"] = "Outcomes", Item.objects.filter(judged_at__isnull=False).order_by("-judged_at", "-pk")
        tabs["all"] = "All", Item.objects.order_by("-received_at", "-draw", "-pk")
    return tabs
