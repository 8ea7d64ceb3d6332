"""The inspectors' bench. Before a verdict, it shows no score and gives no audit away."""

import json
from datetime import timedelta
from http import HTTPStatus
from typing import NamedTuple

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
from triage import selectors
from triage.bench import services
from triage.bench.forms import BenchForm
from triage.items import listing
from triage.items.reasons import reasons_for
from triage.models import Decision, Item, Outcome, TriageSettings

RECENT = 5
REASONS_SHOWN = 2
SCANS = "bench_scans"


class Said(NamedTuple):
    """The answer to what an inspector did."""

    words: str
    tone: str = ""
    """`sell`, `recycle` or `refused`, which the page shows in colour."""
    what_next: str = ""
    """Never coloured, since the colour says nothing of the next item."""


@open_to(Role.INSPECTOR)
@never_cache
@require_http_methods(["GET", "POST"])
def work(request: SignedInRequest) -> HttpResponse:
    said = Said("")
    status = HTTPStatus.OK
    if request.method == "POST":
        try:
            said = _act(request, BenchForm(request.POST))
        except Refusal as refusal:
            said = Said(str(refusal), tone="refused")
            status = HTTPStatus.CONFLICT
    context = _bench_of(request.user) | {"said": said}
    return render(request, "triage/bench/bench.html", context, status=status)


def _act(request: SignedInRequest, form: BenchForm) -> Said:
    if not form.is_valid():
        problems = [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
        raise Refusal(" ".join(problems))
    inspector = request.user
    asked = form.cleaned_data
    key = asked["item"] or 0
    match asked["act"]:
        case "scan":
            _remember_whether_they_scan(request, scans=True)
            return _scan(inspector, asked["reference"], key, asked["verdict"])
        case "next":
            _remember_whether_they_scan(request, scans=False)
            item = services.take_next(inspector)
            return Said(f"You have {item}." if item else "No item is waiting.")
        case "undo":
            item = services.undo(inspector, key)
            return Said(f"The verdict on {item} is undone, and you have it again.")
        case "skip":
            said = Said(services.put_back(inspector, key))
        case _ if asked["verdict"]:
            said = _judge(inspector, key, asked["verdict"])
        case _:
            raise Refusal("Choose a verdict, or scan an item.")
    # Somebody who scans has the next item in their hand, and must not be holding another.
    if request.session.get(SCANS):
        return said
    following = services.take_next(inspector, other_than=key)
    return said._replace(what_next=f"Next is {following}.") if following else said


def _remember_whether_they_scan(request: SignedInRequest, *, scans: bool) -> None:
    # Setting it saves the session, even if it is the same.
    if request.session.get(SCANS, False) != scans:
        request.session[SCANS] = scans


def _judge(inspector: User, key: int, verdict: str) -> Said:
    outcome, _, reason = verdict.partition(":")
    item = services.judge(inspector, key, outcome, reason)
    decision = Decision.SELL if outcome == Outcome.GOOD else Decision.RECYCLE
    return Said(f"{item} is {outcome}: {decision} it.", tone=decision)


def _scan(inspector: User, keys: str, held: int, verdict: str) -> Said:
    """`verdict` is what the first key means by itself, if a person may have pressed that one."""
    if not verdict or selectors.scanned(keys) or not selectors.scanned(keys[1:]):
        return Said(f"You have {services.take(inspector, keys)}.")
    said = _judge(inspector, held, verdict)
    try:
        return said._replace(what_next=f"You have {services.take(inspector, keys[1:])}.")
    except Refusal as refusal:
        raise Refusal(f"{said.words} {refusal}") from refusal


def _bench_of(inspector: User) -> dict[str, object]:
    now = timezone.localtime()
    waiting = selectors.waiting_for_the_bench()
    with_colleagues = Item.objects.filter(held_until__gt=now).exclude(held_by=inspector)
    backlog = waiting.aggregate(waiting=Count("*"), oldest=Min("received_at"))
    backlog |= with_colleagues.aggregate(held=Count("*"), next_lapse=Min("held_until"))
    longest_wait = ""
    if backlog["oldest"] and now - backlog["oldest"] >= timedelta(minutes=1):
        longest_wait = timesince(backlog["oldest"], now, depth=1)

    verdicts = Item.objects.filter(inspector=inspector).order_by("-judged_at")
    today = verdicts.filter(judged_at__gte=now.replace(hour=0, minute=0, second=0, microsecond=0))
    recent = list(verdicts.filter(judged_at__gt=now - services.UNDO_WITHIN)[:RECENT])
    item = selectors.held_by(inspector).first()
    return {
        "now": now,
        "item": item,
        "beginnings": json.dumps(selectors.beginnings()),
        "readings": listing.readings_of(item) if item else [],
        "defect_reasons": TriageSettings.current().reasons,
        "backlog": backlog,
        "longest_wait": longest_wait,
        "today": today.aggregate(all=Count("pk"), bad=Count("pk", filter=Q(outcome=Outcome.BAD))),
        "recent": recent,
        "reasons": reasons_for(recent[0])[1 : 1 + REASONS_SHOWN] if recent else [],
    }
