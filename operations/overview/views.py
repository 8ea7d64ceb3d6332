import weakref
from datetime import date
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import MANAGERS, SignedInRequest, open_to
from accounts.jobs import is_hidden
from accounts.merging import MergingForm
from accounts.models import Role
from background import messaging
from background import services as background
from background.models import Run, RunState
from core.refusal import Refusal
from core.words import counted
from operations.overview import mail, other_work, tasks
from operations.overview.models import NO_MAIL_SERVER, DailyForecast, OverviewSettings, Week
from operations.overview.page import Overview
from operations.overview.past.packing import unpacked
from queueing.engine import naming, wording
from queueing.engine.live.reading import as_moment
from queueing.engine.teams.choosing import TeamChoice
from queueing.engine.teams.scope import Scope, scope_of
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import configuration

ORDERS_PER_PAGE = 50


class EmailForm(MergingForm):
    class Meta:
        model = OverviewSettings
        fields = ["emails"]


@open_to(Role.DUTY_EDITOR, readers=MANAGERS)
@require_safe
@never_cache
def page(request: SignedInRequest) -> HttpResponse:
    choice = TeamChoice.of(request, orders)
    in_full = request.GET.get("all", "")
    overview = Overview(choice.scope, request.GET.get("by", ""), in_full)
    context = {
        "queue": orders,
        "queue_is_hidden": is_hidden(orders.name),
        "choice": choice,
        "other_jobs": other_work.lines_for(request.user),
        "queue_shares": other_work.shares_for(request.user, in_full),
        # A request's context refers to itself, and would keep every order until it is collected.
        "overview": weakref.proxy(overview),
        "addresses": OverviewSettings.current().addresses,
        "filling_in": _unless_done(tasks.RECONSTRUCT),
        "reviewing": _unless_done(tasks.REVIEW),
    }
    return render(request, "operations/overview/page.html", context)


@open_to(Role.DUTY_EDITOR, readers=MANAGERS)
@require_safe
def week(request: SignedInRequest, monday: str) -> HttpResponse:
    scope = scope_of(request.user, orders, request.GET.get("team", ""))
    found = get_object_or_404(Week, teams=scope.ids, monday=_day_or_404(monday))
    context = {"queue": orders, "scope": scope, "week": found}
    context |= _late_orders(request, scope, found.late_orders)
    return render(request, "operations/overview/week.html", context)


@open_to(Role.DUTY_EDITOR, readers=MANAGERS)
@require_safe
def forecast(request: SignedInRequest, day: str) -> HttpResponse:
    judged = DailyForecast.objects.exclude(late=None).defer("orders")
    scope = scope_of(request.user, orders, request.GET.get("team", ""))
    found = get_object_or_404(judged, teams=scope.ids, day=_day_or_404(day))
    context = {"queue": orders, "scope": scope, "forecast": found}
    context |= _late_orders(request, scope, found.late_orders)
    return render(request, "operations/overview/forecast.html", context)


@require_POST
def fill_in(request: SignedInRequest) -> HttpResponse:
    background.start(tasks.RECONSTRUCT, actor=request.user)
    return redirect(reverse("overview:page", fragment="forecasts"))


@require_http_methods(["GET", "POST"])
def email(request: SignedInRequest) -> HttpResponse:
    if request.method == "GET":
        return _email_page(request, EmailForm(instance=OverviewSettings.current()))
    with transaction.atomic():
        stored = OverviewSettings.objects.select_for_update().first()
        form = EmailForm(request.POST, instance=stored or OverviewSettings.current())
        if form.is_valid():
            configuration.save(mail.overview_mail, form, request.user)
    if form.errors:
        return _email_page(request, form)
    if "send" in request.POST:
        _send_now(request)
    elif form.instance.addresses:
        messages.success(request, "Saved. It will be sent every Monday morning.")
    else:
        messages.success(request, "Saved. It will not be sent.")
    return redirect(request.path)


def _email_page(request: SignedInRequest, form: EmailForm) -> HttpResponse:
    subject, text = mail.compose()
    context = {"form": form, "subject": subject, "text": text, "zone": settings.TIME_ZONE}
    context["queue"] = orders
    if not settings.EMAIL_URL and not form.errors:
        context["obstacle"] = NO_MAIL_SERVER
    return render(request, "operations/overview/email.html", context)


def _send_now(request: SignedInRequest) -> None:
    try:
        emails = counted(mail.send_now(request.user), "email")
    except Refusal as refusal:
        messages.warning(request, str(refusal))
        return
    if messaging.is_paused():
        messages.warning(request, f"Messages are paused, so {emails} will wait. See Status.")
    else:
        messages.success(request, f"Sending {emails}. Status will say if that fails.")


def _day_or_404(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Http404 from None


def _unless_done(work: str) -> Run | None:
    run = Run.objects.filter(work=work).first()
    return None if run is None or run.state == RunState.DONE else run


def _late_orders(
    request: SignedInRequest, scope: Scope, data: bytes | memoryview
) -> dict[str, Any]:
    """A page of them, by their deadlines. An old forecast has let go of its orders."""
    if not data:
        return {}
    late = unpacked(data)
    # Some may have gone to another team since.
    late = late.take(np.isin(late.keys, scope.visible(late.keys.tolist())))
    shown = Paginator(np.argsort(late.due_at, kind="stable"), ORDERS_PER_PAGE)
    page = shown.get_page(request.GET.get("page"))
    late = late.take(np.asarray(page.object_list))
    stored = Order.objects.in_bulk(late.keys.tolist())
    names = naming.names_of(orders, list(stored))
    rows = []
    for row in late.rows():
        if row.key in stored:
            order = stored[row.key]
            ending = _ending(order, row.due_at)
            rows.append((row.key, names[row.key], as_moment(row.due_at), ending))
    return {"page": page, "rows": rows}


def _ending(order: Order, due: float) -> str:
    if order.completed_at:
        return f"Completed {wording.duration(order.completed_at.timestamp() - due)} late"
    return "Cancelled after its deadline" if order.cancelled_at else "Still open"
