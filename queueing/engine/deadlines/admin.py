"""The admin pages for calendars and targets. Each says what would move before it is saved."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import models, transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from accounts import audit, jobs
from accounts.access import signed_in
from accounts.admin import AuditedAdmin
from accounts.admin_site import Group
from accounts.merging import MergingForm
from intake.selectors import attribute_names
from queueing.engine.deadlines import selectors, services
from queueing.engine.deadlines.models import Calendar, Target
from queueing.engine.deadlines.setup import DeadlineSetup, timed_queues, users_of
from queueing.engine.queue import Queue
from queueing.engine.rules.settings_admin import QueueSettingsAdmin
from queueing.engine.worktime.hours import EXAMPLE


class ChoosesCalendar(admin.ModelAdmin):
    without_a_calendar = "None: round the clock"

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name != "calendar":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        ids = Calendar.objects.values_list("reference", flat=True)
        choices = [("", self.without_a_calendar), *((name, name) for name in ids)]
        return forms.ChoiceField(choices=choices, required=False, help_text=db_field.help_text)


class TimedSettingsAdmin(ChoosesCalendar, QueueSettingsAdmin):
    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if "calendar" in form.changed_data:
            setup = DeadlineSetup.stored()
            setup.calendar_of_queue[self.job.name] = obj.calendar
            messages.info(request, setup.impact())
        super().save_model(request, obj, form, change)


class SetupForm(MergingForm):
    class Meta:
        labels = {"reference": "Name"}

    def clean_reference(self) -> str:
        reference = self.cleaned_data["reference"]
        if type(self.instance).objects.filter(reference=reference).exists():
            raise forms.ValidationError("That name is taken.")
        return reference


class SetupAdmin(AuditedAdmin):
    group = Group.DEADLINES
    sortable_by = ()
    form = SetupForm
    change_form_template = "queueing/engine/deadlines/form.html"
    delete_confirmation_template = "queueing/engine/deadlines/delete.html"

    @property
    def is_listed(self) -> bool:
        return bool(_shown_queues())

    @admin.display
    def name(self, record: Calendar | Target) -> str:
        return record.reference

    def with_saved(self, record: Any) -> DeadlineSetup:
        raise NotImplementedError

    def with_deleted(self, record: Any) -> DeadlineSetup:
        return DeadlineSetup.stored()

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Files and settings refer to it by its id."""
        return ["reference"] if obj else []

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """One is deleted from its own page, which says what that would move."""
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.preview_view))
        name = f"{self.opts.app_label}_{self.opts.model_name}_preview"
        return [path("preview/", view, name=name), *super().get_urls()]

    def preview_view(self, request: HttpRequest) -> HttpResponse:
        record = self.get_object(request, request.POST.get("original", ""))
        form = self.get_form(request, record)(request.POST, instance=record)
        context: dict[str, object] = {"form": form}
        if form.is_valid():
            context["impact"] = self.with_saved(form.instance).impact()
        return render(request, "queueing/engine/deadlines/_impact.html", context)

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with transaction.atomic():
            services.lock()
            return super().changeform_view(request, *args, **kwargs)

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        if request.method == "POST":
            with transaction.atomic():
                services.lock()
                return super().delete_view(request, object_id)
        record = self.get_object(request, object_id)
        impact = self.with_deleted(record).impact() if record else ""
        return super().delete_view(request, object_id, {"impact": impact})

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        setup = self.with_saved(obj)
        impact = setup.impact()
        obj.revision = 0
        super().save_model(request, obj, form, change)
        self._put_into_force(request, setup, impact)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        setup = self.with_deleted(obj)
        impact = setup.impact()
        audit.record(signed_in(request), f"Deleted: {self.opts.verbose_name}", obj)
        obj.delete()
        self._put_into_force(request, setup, impact)

    def _put_into_force(self, request: HttpRequest, setup: DeadlineSetup, impact: str) -> None:
        services.publish(signed_in(request), impact, setup)
        messages.info(request, impact)


@admin.register(Calendar)
class CalendarAdmin(SetupAdmin):
    icon = "calendar-days"
    lede = "When your team works, so that nights, weekends and holidays do not count."
    when_empty = "Without a calendar, every hour counts as a working hour."
    words = {
        "reference": ("Name", "Such as “London office”. It cannot be changed later."),
        "hours": ("Working hours", f"Such as {EXAMPLE}. Leave blank for round the clock."),
        "holidays": (
            "Holidays",
            "A country or region for its public holidays, and any dates of your own: "
            "GB-ENG, 2025-12-24.",
        ),
        "zone": ("Time zone", "Such as Europe/London. Leave blank for Ordersite's own."),
    }

    fields = ["reference", "hours", "holidays", "zone"]
    list_display = ["name", "hours", "holidays", "zone", "used_by"]
    change_list_template = "queueing/engine/deadlines/calendars.html"

    def with_saved(self, record: Calendar) -> DeadlineSetup:
        setup = DeadlineSetup.stored()
        setup.calendars[record.reference] = record
        return setup

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, forbidden, _ = super().get_deleted_objects(objs, request)
        users = [user for calendar in objs for user in users_of(calendar)]
        return deleted, counts, forbidden, users

    @admin.display
    def used_by(self, calendar: Calendar) -> str:
        return ", ".join(users_of(calendar)) or "Nothing yet"


@admin.register(Target)
class TargetAdmin(ChoosesCalendar, SetupAdmin):
    icon = "timer"
    place = 1
    lede = "How long work may take when it arrives without a deadline."
    when_empty = "Add a target such as “Priority is Critical: 4 working hours”."
    words = {
        "reference": ("Name", "Such as “Critical”. It cannot be changed later."),
        "queue": ("For", ""),
        "attribute": ("Only where this column…", ""),
        "value": ("…has this value", "Separate alternatives with commas: Critical, High."),
        "hours": ("Working hours allowed", "Time on hold does not count."),
        "calendar": ("Calendar", "Says which hours are working hours."),
        "position": (
            "Place in the list",
            "The first target that fits is used. Leave blank to add it at the end, "
            "but ahead of a target that fits everything.",
        ),
    }

    fields = ["reference", "queue", "attribute", "value", "hours", "calendar", "position"]
    list_display = ["name", "for_queue", "applies_to", "allows", "counted_by", "position"]
    change_list_template = "queueing/engine/deadlines/targets.html"
    without_a_calendar = "Same as the queue"

    def with_saved(self, record: Target) -> DeadlineSetup:
        setup = DeadlineSetup.stored()
        setup.place(record)
        return setup

    def with_deleted(self, record: Target) -> DeadlineSetup:
        setup = DeadlineSetup.stored()
        setup.remove(record.reference)
        return setup

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name == "queue":
            return forms.ChoiceField(
                choices=[(queue.name, queue.title) for queue in _shown_queues()]
            )
        if db_field.name == "attribute":
            names = [
                ("", "No condition: it fits everything"),
                *((name, name) for name in _testable()),
            ]
            return forms.ChoiceField(choices=names, required=False)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.judge_again_view))
        return [path("judge-again/", view, name="engine_target_judge_again"), *super().get_urls()]

    def judge_again_view(self, request: HttpRequest) -> HttpResponse:
        name = request.POST.get("queue", "")
        if name in timed_queues():
            services.judge_finished_again(signed_in(request), [name])
            plural = timed_queues()[name].plural
            messages.success(request, f"Today's targets now apply to finished {plural} too.")
        return redirect("admin:engine_target_changelist")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        with_former_targets = []
        chosen = timed_queues().get(request.GET.get("queue", ""))
        for queue in [chosen] if chosen else _shown_queues():
            *former, _ = selectors.policies(queue.schema)
            if any(policy["targets"] for policy in former):
                with_former_targets.append(queue)
        context = {
            "queue": chosen,
            "with_former_targets": with_former_targets,
            "warnings": DeadlineSetup.stored().warnings(),
        }
        return super().changelist_view(request, context)

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Target]:
        return super().get_queryset(request).filter(queue__in=jobs.shown_jobs())

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        """One that is added from a queue's own tab is for that queue."""
        of_the_list = QueryDict(request.GET.get("_changelist_filters", ""))
        return of_the_list.dict() | super().get_changeform_initial_data(request)

    @admin.display(description="For")
    def for_queue(self, target: Target) -> str:
        return jobs.title_of(target.queue)

    @admin.display
    def allows(self, target: Target) -> str:
        return f"{target.hours:g} working hour{pluralize(target.hours)}"

    @admin.display
    def applies_to(self, target: Target) -> str:
        return f"{target.attribute} is {target.value}" if target.attribute else "Everything else"

    @admin.display(description="calendar")
    def counted_by(self, target: Target) -> str:
        return target.calendar or self.without_a_calendar


def _shown_queues() -> list[Queue]:
    return [queue for name, queue in timed_queues().items() if not jobs.is_hidden(name)]


def _testable() -> list[str]:
    """With those that targets test already, which no file need have had yet."""
    names: list[str] = []
    for queue in timed_queues().values():
        names += [*attribute_names(queue.name), *queue.schema.text_names]
    names += Target.objects.exclude(attribute="").values_list("attribute", flat=True)
    return list(dict.fromkeys(names))
