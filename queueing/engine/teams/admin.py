"""The settings of teams. Nothing here lets somebody see more without saying so."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst, slugify

from accounts import audit, jobs
from accounts.access import signed_in
from accounts.admin import AuditedAdmin
from accounts.admin.base import chip
from accounts.admin_site import Group
from accounts.merging import MergingForm
from accounts.models import Role, User, people_with
from queueing.engine.queue import Queue, queues
from queueing.engine.ranking.facts import as_spelt_among
from queueing.engine.teams import services, values
from queueing.engine.teams.members import names_of, record_change, warn_of_leavers
from queueing.engine.teams.models import Team
from queueing.engine.teams.scope import Scope, TeamData

MEMBERS_NAMED = 4
MOST_VALUES_OFFERED = 24
LONGEST_VALUE_OFFERED = 80
LONGEST_MADE_ID = 40


class TeamForm(MergingForm):
    attribute = forms.ChoiceField()
    members = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        team = self.instance
        offered = [queues()[team.queue]] if team.pk else services.shown_queues()
        self._queues = offered
        if team.pk:
            # A file may have named it before any item spelt it otherwise.
            team.attribute = as_spelt_among(services.testable(offered[0]), team.attribute)
            self.initial["attribute"] = team.attribute
        else:
            self.fields["reference"].required = False
        members = list(team.members.all()) if team.pk else []
        self.initial["members"] = [str(member.pk) for member in members]
        self._offer("members", [_as_choice(person) for person in _people(offered, members)])
        self._offer("attribute", [("", "Choose a column"), *_columns(offered, team.attribute)])
        if not cast(forms.ChoiceField, self.fields["members"]).choices:
            self.fields["members"].help_text = "Add your staff under People, and tick them here."
        # Only a file can make a team that has everything.
        self.fields["attribute"].required = bool(team.attribute) or not team.pk

    @property
    def values_in_use(self) -> dict[str, list[Any]]:
        """For each queue's columns, so that nobody need guess how a value is spelt."""
        return {
            queue.name: [(name, _offered_values(queue, name)) for name in services.testable(queue)]
            for queue in self._queues
        }

    def clean_reference(self) -> str:
        reference = self.cleaned_data["reference"] or _id_from(self.cleaned_data.get("name", ""))
        if not reference:
            raise forms.ValidationError("Give the team a name or an id.")
        if Team.objects.filter(reference=reference).exists():
            raise forms.ValidationError("Another team has that id.")
        return reference

    def clean(self) -> None:
        queue = queues().get(self.cleaned_data.get("queue", self.instance.queue))
        attribute = self.cleaned_data.get("attribute")
        is_new = attribute and attribute != self.instance.attribute
        if queue and is_new and attribute not in services.testable(queue):
            self.add_error("attribute", f"{capfirst(queue.plural)} have no such column.")
        if queue and attribute:
            services.require_quotation_marks(queue, attribute, self.cleaned_data.get("value", ""))

    def _offer(self, name: str, choices: list[Any]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices


@admin.register(Team)
class TeamAdmin(AuditedAdmin):
    group = Group.PEOPLE
    icon = "users-round"
    place = 2
    lede = "A team's members see only its share of a queue. People in no team see all of it."
    when_empty = "Add a team such as “North”, for the work whose region is North."
    when_deleted = "It has no members, so nobody will see more or less than before."
    words = {
        "name": ("Name", "People see it on the board."),
        "reference": (
            "Id",
            "For files, links and commands. Leave it blank to make one from the name. "
            "It never changes.",
        ),
        "queue": ("Works on", ""),
        "attribute": ("Where this column…", "Work changes team as soon as its value changes."),
        "value": (
            "…is",
            "One value, or several with commas between: North, East. "
            'Put a value that has a comma in quotation marks: "Acme, Inc."',
        ),
        "members": (
            "Members",
            "Somebody in several teams sees the work of all of them. "
            "Somebody whom you take out of their last team sees everything.",
        ),
    }

    form = TeamForm
    fields = ["name", "reference", "queue", "attribute", "value", "members"]
    list_display = ["team", "works_on", "open_now", "people"]
    unlogged = ("members",)
    delete_confirmation_template = "queueing/engine/teams/delete.html"
    change_form_template = "queueing/engine/teams/form.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        return super().get_queryset(request).prefetch_related("members")

    def get_readonly_fields(self, request: HttpRequest, obj: Team | None = None) -> list[str]:
        """If it changed queue, its members would see all of the one that it left."""
        return ["reference", "queue"] if obj else []

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "queue":
            choices = [(queue.name, jobs.title_of(queue.name)) for queue in services.shown_queues()]
            return forms.ChoiceField(choices=choices)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        team = kwargs.get("obj")
        if team and team.pk:
            stored = Team.objects.get(pk=team.pk)
            context |= {"open_now": self.open_now(stored), "stored": stored}
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.revision = 0
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        team: Team = form.instance
        before = set(User.objects.filter(teams=team))
        super().save_related(request, form, formsets, change)
        after = set(User.objects.filter(teams=team))
        services.announce()
        if before != after:
            record_change(request, team, added=after - before, removed=before - after)
        warn_of_leavers(request, queues()[team.queue], before - after)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Without their team, its members would see everything."""
        users = []
        for team in objs:
            users += names_of(team.members.all())
            users += [f"The alert “{alert}”" for alert in team.alerts.all()]
        return [str(team) for team in objs], {}, set(), users

    def delete_model(self, request: HttpRequest, obj: Team) -> None:
        audit.record(signed_in(request), "Deleted: team", obj)
        obj.delete()
        services.announce()

    @admin.display(ordering="name")
    def team(self, team: Team) -> str:
        return str(team)

    @admin.display
    def works_on(self, team: Team) -> str:
        return team.works_on

    @admin.display
    def open_now(self, team: Team) -> str:
        queue = queues()[team.queue]
        scope = Scope(queue, (TeamData.of(team),))
        count = sum(map(len, queue.live.current().within(scope).rankings.values()))
        if not count:
            return chip(f"No open {queue.noun} fits", "warn")
        address = reverse(f"{queue.name}:board", query=scope.query)
        words = f"{count:,} {queue.noun if count == 1 else queue.plural}"
        return format_html('<a href="{}">{}</a>', address, words)

    @admin.display(description="Members")
    def people(self, team: Team) -> str:
        names = names_of(team.members.all())
        if len(names) > MEMBERS_NAMED:
            return f"{', '.join(names[:MEMBERS_NAMED])} and {len(names) - MEMBERS_NAMED} more"
        return ", ".join(names) or "Nobody yet"


def _people(offered: list[Queue], members: list[User]) -> list[User]:
    staff = people_with(Role.MANAGER, *(queue.role for queue in offered)).filter(is_active=True)
    everybody = User.objects.filter(Q(pk__in=staff) | Q(pk__in=[person.pk for person in members]))
    return sorted(everybody, key=lambda person: str(person).casefold())


def _as_choice(person: User) -> tuple[str, str]:
    about = ", ".join(map(jobs.title_of_role, person.roles))
    if person.is_admin:
        about = "An admin, who sees everything all the same"
    return str(person.pk), format_html("<span>{} <small>{}</small></span>", person, about)


def _columns(offered: list[Queue], chosen: str) -> list[Any]:
    """With the one that is chosen, which no file need have had yet."""
    groups = []
    for queue in offered:
        names = dict.fromkeys(filter(None, [*services.testable(queue), chosen]))
        groups.append((jobs.title_of(queue.name), [(name, name) for name in names]))
    return groups


def _offered_values(queue: Queue, attribute: str) -> list[tuple[str, str]]:
    """Each as it is shown, and as it is written in the field."""
    commonest = services.values_in_use(queue, attribute)[:MOST_VALUES_OFFERED]
    one_spelling_each = {value.casefold(): value for value in reversed(commonest)}
    offered = []
    for _, value in sorted(one_spelling_each.items()):
        if len(value) <= LONGEST_VALUE_OFFERED and value.isprintable():
            offered.append((value, values.as_written(value)))
    return offered


def _id_from(name: str) -> str:
    """With a number, if another team has it."""
    stem = slugify(name, allow_unicode=True)[:LONGEST_MADE_ID]
    taken = set(Team.objects.values_list("reference", flat=True))
    reference = stem
    number = 1
    while reference in taken:
        number += 1
        reference = f"{stem}-{number}"
    return reference
