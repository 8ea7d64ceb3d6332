"""The page on which an admin hides jobs, and renames what the queues hold."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from accounts import audit, jobs
from accounts.access import signed_in
from accounts.admin import MergingAdmin
from accounts.admin_site import Entry, Group, other_entries
from accounts.merging import MergingForm
from accounts.models import JobChoices, User
from intake.storing import revisions

WEEKLY_EMAIL = Entry(
    "Weekly email",
    "Send the Overview to people every Monday morning.",
    "send",
    "overview:email",
)
ATTRIBUTES = Entry(
    "Attributes",
    "Say which of your columns is the title, the customer and so on, and which models may use.",
    "columns-3",
    "intake:attributes",
)
other_entries.extend([(Group.DEADLINES, WEEKLY_EMAIL), (Group.DATA, ATTRIBUTES)])

PURPOSES = {
    "orders": "Work with a deadline, ranked so that less of it is late.",
    "tickets": "Support requests, ranked by the risk that they escalate.",
    "leads": "People to call, ranked by the chance that they buy.",
    "shipments": "Loads, matched with the carriers most likely to book them.",
    "triage": "Items sorted into sell, check and recycle.",
    "builder": "A prediction model built from any table.",
}


class JobForm(MergingForm):
    in_use = forms.BooleanField(required=False)

    class Meta:
        model = JobChoices
        fields = ["noun", "plural", "staff_noun", "assignee_noun"]

    def __init__(self, data: Any, stored: JobChoices) -> None:
        initial = {"in_use": not stored.is_hidden}
        super().__init__(data, instance=stored, prefix=stored.job, initial=initial)
        self.title = jobs.job_titles[stored.job]
        self.purpose = PURPOSES[stored.job]
        usual = jobs.usual_nouns.get(stored.job)
        if usual is None:
            self.fields = {"in_use": self.fields["in_use"]}
            return
        for name, word in asdict(usual).items():
            self.fields[name].widget.attrs = {"placeholder": word}
        if stored.noun:
            self.fields["plural"].widget.attrs = {"placeholder": jobs.nouns_of(stored.job).plural}

    @property
    def nouns(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "in_use"]

    def clean(self) -> None:
        super().clean()
        self.instance.is_hidden = not self.cleaned_data.get("in_use")
        if self.cleaned_data.get("plural") and self.cleaned_data.get("noun") == "":
            self.add_error("noun", "Give the word for one as well.")


@admin.register(JobChoices)
class JobChoicesAdmin(MergingAdmin):
    group = Group.JOBS
    icon = "tags"
    place = 0
    heading = "Jobs and names"
    lede = "Hide the jobs that you do not use, and call things what your team calls them."

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.jobs_view)
        return [path("", view, name="accounts_jobchoices_changelist")]

    def jobs_view(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return self._page(request, list(_forms(None)))
        with transaction.atomic():
            for job in sorted(jobs.usual_nouns):
                revisions.lock(job)
            typed = list(_forms(request.POST))
            if any(form.errors for form in typed):
                return self._page(request, typed)
            for form in typed:
                _save(form, signed_in(request))
        messages.success(request, "Saved.")
        return redirect(request.path)

    def _page(self, request: HttpRequest, job_forms: list[JobForm]) -> HttpResponse:
        has_errors = any(form.errors for form in job_forms)
        context = {"model_admin": self, "forms": job_forms, "has_errors": has_errors}
        return render(request, "operations/jobs.html", context)


def _forms(data: Any) -> Iterator[JobForm]:
    stored = JobChoices.objects.in_bulk()
    for job in jobs.job_titles:
        yield JobForm(data, stored.get(job, JobChoices(job=job)))


def _save(form: JobForm, actor: User) -> None:
    if not form.changes:
        return
    job = form.save().job
    jobs.forget()
    audit.record(actor, "Changed a job", form.title, **form.changes)
    if job in jobs.usual_nouns:
        # Whatever has been drawn with the old words is now out of date.
        revisions.announce(job)
