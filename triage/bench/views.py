"""The inspectors' bench. Nothing on it tells an item's score, or that it is an audit, before the verdict."""

import json
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.timesince import timesince
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from accounts.access import SignedInRequest, open_to
from accounts.models import Role, User
from core.refusal import Refusal
from intake.selectors import attribute_names
from triage import selectors
from triage.bench import services
from triage.bench.forms import BenchForm
from triage.items.reasons import reasons_for
from triage.models import JOB, Item, Outcome, TriageSettings

RECENT = 5
REASONS_SHOWN = 2
SCANS = "bench_scans"


@open_to(Role.INSPECTOR)
@never_cache
@require_http_methods(["GET", "POST"])
def work(request: SignedInRequest) -> HttpResponse:
    said, status = "", HTTPStatus.OK
    if request.method == "POST":
        try:
            said = _act(request, BenchForm(request.POST))
        except Refusal as refusal:
            said, status = str(refusal), HTTPStatus.CONFLICT
    context = _bench_of(request.user) | {"said": said, "is_refused": status != HTTPStatus.OK}
    return render(request, "triage/bench/bench.html", context, status=status)


def _act(request: SignedInRequest, form: BenchForm) -> str:
    if not form.is_valid():
        raise Refusal(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    inspector, asked = request.user, form.cleaned_data
    key = asked["item"] or 0
    if asked["act"] in ("scan", "next") and request.session.get(SCANS, False) != (asked["act"] == "scan"):
        request.session[SCANS] = asked["act"] == "scan"
    match asked["act"]:
        case "scan":
            return _scan(inspector, asked["reference"], key, asked["verdict"])
        case "next":
            return f"You have {item}." if (item := services.take_next(inspector)) else "There is nothing to take."
        case "undo":
            return f"The verdict on {services.undo(inspector, key)} is undone."
        case "skip":
            said = services.put_back(inspector, key)
        case _ if asked["verdict"]:
            said = _judge(inspector, key, asked["verdict"])
        case _:
            raise Refusal("Nothing was asked for.")
    # Somebody who scans has the next item in their hand, and must not be holding another.
    if not request.session.get(SCANS) and (following := services.take_next(inspector, other_than=key)):
        said += f" Next is {following}."
    return said


def _judge(inspector: User, key: int, verdict: str) -> str:
    outcome, _, reason = verdict.partition(":")
    item = services.judge(inspector, key, outcome, reason)
    return f"{item} is {outcome}: {'sell' if outcome == Outcome.GOOD else 'recycle'} it."


def _scan(inspector: User, keys: str, held: int, verdict: str) -> str:
    """`verdict` is what the first of the keys means by itself, if that key may have been a person's."""
    if not verdict or selectors.scanned(keys) or not selectors.scanned(keys[1:]):
        return f"You have {services.take(inspector, keys)}."
    said = _judge(inspector, held, verdict)
    try:
        return f"{said} You have {services.take(inspector, keys[1:])}."
    except Refusal as refusal:
        raise Refusal(f"{said} {refusal}") from refusal


def _bench_of(inspector: User) -> dict[str, Any]:
    now = timezone.localtime()
    listed = selectors.for_the_bench(selectors.in_force())
    backlog = listed.exclude(held_until__gt=now).aggregate(waiting=Count("*"), oldest=Min("received_at"))
    with_colleagues = Item.objects.filter(held_until__gt=now).exclude(held_by=inspector)
    backlog |= with_colleagues.aggregate(held=Count("*"), next_lapse=Min("held_until"))
    own = Item.objects.filter(inspector=inspector).order_by("-judged_at")
    today = own.filter(judged_at__gte=now.replace(hour=0, minute=0, second=0, microsecond=0))
    recent = list(own.filter(judged_at__gt=now - services.UNDO_WITHIN)[:RECENT])
    item = selectors.held_by(inspector).first()
    oldest = backlog["oldest"]
    names = attribute_names(JOB) if item else []
    return {
        "now": now,
        "item": item,
        "beginnings": json.dumps(selectors.beginnings()),
        "readings": [(name, item.attributes[name]) for name in names if item and name in item.attributes],
        "defect_reasons": TriageSettings.current().reasons,
        "backlog": backlog,
        "longest_wait": timesince(oldest, now, depth=1) if oldest and now - oldest >= timedelta(minutes=1) else "",
        "today": today.aggregate(all=Count("pk"), bad=Count("pk", filter=Q(outcome=Outcome.BAD))),
        "recent": recent,
        "reasons": reasons_for(recent[0])[1 : 1 + REASONS_SHOWN] if recent else [],
    }
