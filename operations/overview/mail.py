"""The Overview by email, on Monday morning."""

from calendar import MONDAY

from django.conf import settings
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone

from accounts import audit
from accounts.models import User
from background import messaging
from background.models import Message
from core.refusal import Refusal
from operations.overview import other_work
from operations.overview.models import NO_MAIL_SERVER, OverviewSettings
from operations.overview.page import Overview
from operations.overview.past.forecasts import MORNING
from queueing.engine.teams.scope import Scope, scope_of_address
from queueing.orders.queue import orders
from scoring.registry.jobs import Configurable

Letter = tuple[str, str]
"""The subject and the text."""


class OverviewMail(Configurable):
    name = "overview"
    title = "Overview"
    settings_model = OverviewSettings

    def settings_changed(self) -> None:
        """They are read afresh each time."""


overview_mail = OverviewMail()


def compose() -> Letter:
    """For somebody who is in no team."""
    return _letter(Overview(Scope(orders)), other_work.all_lines())


def _letter(overview: Overview, other_jobs: other_work.Lines) -> Letter:
    subject = overview.headline if overview.has_orders else "The week ahead"
    if not overview.scope.is_whole:
        subject = f"{overview.scope.title}: {subject}"
    context = {
        "overview": overview,
        "queue": orders,
        "other_jobs": other_jobs,
        "site": settings.SITE_URL,
    }
    return subject, render_to_string("operations/overview/email.txt", context).strip()


def is_due() -> bool:
    now = timezone.localtime()
    if now.weekday() != MONDAY or now.time() < MORNING:
        return False
    in_force = OverviewSettings.current()
    return bool(in_force.addresses) and in_force.sent_on != now.date()


def send_if_due() -> int:
    """The day is noted with the messages, so a run that is repeated sends nothing twice."""
    if not is_due():
        return 0
    letters = _letters()
    today = timezone.localdate()
    with transaction.atomic():
        is_first = OverviewSettings.objects.exclude(sent_on=today).update(sent_on=today)
        return _send(letters) if is_first else 0


def send_now(actor: User) -> int:
    """Monday's is sent all the same."""
    if not settings.EMAIL_URL:
        raise Refusal(NO_MAIL_SERVER)
    if not OverviewSettings.current().addresses:
        raise Refusal("There is nobody to send it to. Enter an address first.")
    letters = _letters()
    with transaction.atomic():
        audit.record(actor, "Sent the overview", OverviewSettings.current().emails)
        return _send(letters)


def _letters() -> dict[str, Letter]:
    """By address. A team's member gets that team's."""
    addresses = OverviewSettings.current().addresses
    scopes = {address: scope_of_address(address, orders) for address in addresses}
    overviews = {scope: Overview(scope) for scope in set(scopes.values())}
    return {
        address: _letter(overviews[scope], other_work.lines_for_address(address))
        for address, scope in scopes.items()
    }


def _send(letters: dict[str, Letter]) -> int:
    for address, (subject, text) in letters.items():
        messaging.send(Message.Channel.EMAIL, address, subject, text)
    return len(letters)
