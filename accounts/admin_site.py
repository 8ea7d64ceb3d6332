from dataclasses import dataclass
from enum import Enum
from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.decorators import method_decorator

from accounts import jobs


class Group(Enum):
    """The parts of the list of settings, in order."""

    PEOPLE = "People and access"
    JOBS = "Jobs"
    DEADLINES = "Deadlines and alerts"
    DATA = "Data"
    RECORDS = "What has happened"


@dataclass(frozen=True)
class Entry:
    title: str
    summary: str
    icon: str
    url_name: str


other_entries: list[tuple[Group, Entry]] = []
"""Settings that have a page outside the admin."""


class AdminSite(admin.AdminSite):
    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        view = request.resolver_match.func if request.resolver_match else None
        return {"model_admin": getattr(view, "model_admin", None)}

    @method_decorator(login_not_required)
    def login(
        self,
        request: HttpRequest,
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        """There is one sign-in page for everybody."""
        next_page = request.GET.get("next", reverse("admin:index"))
        return redirect(reverse("accounts:sign_in", query={"next": next_page}))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("accounts:change_password")

    def password_change_done(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        by_job: dict[str, list[Entry]] = {job: [] for job in jobs.shown_jobs()}
        by_group: dict[Group, list[Entry]] = {group: [] for group in Group}
        pages: list[Any] = list(self._registry.values())
        for page in sorted(pages, key=lambda page: page.place):
            if page.is_listed and not jobs.is_hidden(page.job_name):
                entries = by_job[page.job_name] if page.job_name else by_group[page.group]
                entries.append(_entry_for(page))
        for group, entry in other_entries:
            by_group[group].append(entry)

        groups = []
        for group, entries in by_group.items():
            groups.append((group.value, entries))
            if group is Group.JOBS:
                groups += [(jobs.title_of(job), own) for job, own in by_job.items() if own]
        return TemplateResponse(request, "admin/index.html", {"groups": groups})


def _entry_for(page: Any) -> Entry:
    url_name = f"admin:{page.opts.app_label}_{page.opts.model_name}_changelist"
    return Entry(page.entry_title or page.heading, page.summary, page.icon, url_name)
