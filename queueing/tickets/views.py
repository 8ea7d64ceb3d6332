import time

import numpy as np
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import MANAGERS, SignedInRequest, open_to
from accounts.models import Role
from queueing.engine.teams.choosing import TeamChoice
from queueing.engine.teams.scope import scope_of
from queueing.journeys import choosing, ledger
from queueing.tickets import features, thresholds
from queueing.tickets.forms import TradeOffForm
from queueing.tickets.models import TicketSettings
from queueing.tickets.queue import tickets
from scoring.registry import charts
from scoring.registry.selectors import published

KINDS_SHOWN = 20


@open_to(Role.SUPPORT_LEAD, readers=MANAGERS)
@require_http_methods(["GET", "POST"])
def trade_off(request: SignedInRequest) -> HttpResponse:
    """Trying a choice is a GET, and changes nothing. No one team may save it for all."""
    is_in_a_team = not scope_of(request.user, tickets).is_whole
    if request.method == "POST" and is_in_a_team:
        raise PermissionDenied
    version = published(tickets)
    saved = TicketSettings.current().trade_off
    form = TradeOffForm(request.POST or request.GET or None, saved)
    wish = form.wish() if form.is_valid() else saved
    is_to_be_saved = request.method == "POST" and form.is_valid()
    if is_to_be_saved and choosing.save(request, tickets, form.as_settings()):
        return redirect(request.path)
    context: dict[str, object] = {
        "queue": tickets,
        "form": form,
        "version": version,
        "is_saved": wish == saved,
        "is_in_a_team": is_in_a_team,
        "read_only": request.read_only or is_in_a_team,
    }
    if version:
        points = version.parameters["trade_offs"]
        chosen = thresholds.chosen(points, wish)
        context |= {"point": chosen, "chart": _chart(points, chosen)}
    return render(request, "queueing/tickets/trade_off.html", context)


@open_to(Role.SUPPORT_LEAD, readers=MANAGERS)
@require_GET
def labels(request: SignedInRequest) -> HttpResponse:
    until = tickets.record_ends(time.time())
    question = tickets.question()
    everything = ledger.read(tickets.schema, until)
    choice = TeamChoice.of(request, tickets)
    if not choice.scope.is_whole:
        everything = everything[everything.index.isin(tickets.live.keys_within(choice.scope))]
    escalated = features.escalated_at(everything) <= until
    left_out = features.left_out(everything, until, question)
    remaining = tickets.spans(everything, until, question).is_positive
    kinds = everything.assign(remaining=remaining)[escalated]
    kinds = kinds.fillna({"escalation_kind": "No kind given"})
    by_kind = kinds.groupby("escalation_kind")["remaining"].agg(["size", "sum"])
    by_kind = by_kind.nlargest(KINDS_SHOWN, "size")
    context = {
        "queue": tickets,
        "choice": choice,
        "question": question,
        "rules": [rule.name for rule in tickets.exclusions()],
        "tickets": len(everything),
        "escalated": int((everything["escalated_at"] <= until).sum()),
        "after_closing": int(((everything["escalated_at"] <= until) & ~escalated).sum()),
        "too_soon": int(left_out["too soon"].sum()),
        "of_a_kind": int(left_out["of an ignored kind"].sum()),
        "remaining": int(remaining.sum()),
        "others_for_each": (len(everything) - int(escalated.sum())) / max(int(remaining.sum()), 1),
        "by_kind": list(by_kind.itertuples()),
    }
    return render(request, "queueing/tickets/labels.html", context)


def _chart(points: list[thresholds.Point], chosen: thresholds.Point) -> object:
    curve = [(point["recall"], point["precision"]) for point in points]
    chart = charts.lines(
        "The more you catch, the more alerts are false",
        ("Escalations caught", "percent"),
        ("Alerts that are right", "percent"),
        {"Thresholds": curve},
    )
    picks = [f"?by=min_recall&value={np.floor(1000 * recall) / 10}" for recall, _ in curve]
    return charts.with_choice(chart, (chosen["recall"], chosen["precision"]), picks)
