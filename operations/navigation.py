"""The header's sections and tabs, and what somebody gets in place of a hidden job."""

from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from accounts import jobs
from accounts.access import Screen, screens_for
from accounts.models import Role, User
from queueing.engine.board.views import STAMP_HEADER

FOR_ADMINS = [
    Screen("Status", "Status", Role.ADMIN, "status"),
    Screen("Settings", "All settings", Role.ADMIN, "admin:index"),
    Screen("Settings", "People", Role.ADMIN, "admin:accounts_user_changelist"),
    Screen("Settings", "Teams", Role.ADMIN, "admin:engine_team_changelist"),
    Screen("Settings", "Jobs and names", Role.ADMIN, "admin:accounts_jobchoices_changelist"),
    Screen("Settings", "Alerts", Role.ADMIN, "admin:engine_alert_changelist"),
    Screen("Settings", "API keys", Role.ADMIN, "admin:accounts_apikey_changelist"),
    Screen("Settings", "Audit log", Role.ADMIN, "admin:accounts_auditentry_changelist"),
]


def header_for(request: HttpRequest, user: User) -> dict[str, object]:
    screens = screens_for(user)
    if user.is_admin:
        screens += FOR_ADMINS
    within = [screen for screen in screens if _is_within(request, screen)]
    current = max(within, key=lambda screen: len(screen.url), default=None)
    sections: dict[str, list[Screen]] = {}
    for screen in screens:
        sections.setdefault(screen.section, []).append(screen)
    for tabs in sections.values():
        tabs.sort(key=lambda screen: screen.title == "Settings")
    return {
        "sections": [first for first, *_ in sections.values()],
        "section": sections[current.section] if current else [],
        "current_screen": current,
    }


def _is_within(request: HttpRequest, screen: Screen) -> bool:
    # Django admin carries a list's query to the list's other pages, inside one of its own.
    query = unquote(request.META.get("QUERY_STRING", ""))
    return request.path.startswith(screen.path) and screen.query in query


def job_of(request: HttpRequest) -> str:
    match = request.resolver_match
    return match.kwargs.get("job_name", match.namespace) if match else ""


class HiddenJobsMiddleware(MiddlewareMixin):
    def process_view(
        self,
        request: HttpRequest,
        view: Callable[..., HttpResponseBase],
        *arguments: object,
    ) -> HttpResponse | None:
        # Hiding guards no secret, so a board that is already open is spared a query in each poll.
        is_a_poll = request.method == "GET" and STAMP_HEADER in request.headers
        job = job_of(request)
        if is_a_poll or not jobs.is_hidden(job):
            return None
        context = {"title": jobs.title_of(job)}
        return render(request, "operations/hidden.html", context, status=HTTPStatus.NOT_FOUND)
