"""Teams on the pages about people, which are made by a layer that knows nothing of teams."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from accounts.access import has_role
from accounts.admin.people import PersonAdmin, PersonCreationForm, PersonForm
from accounts.models import Role, User
from queueing.engine.queue import queues
from queueing.engine.teams import members, services
from queueing.engine.teams.models import Team


class WithTeams(forms.ModelForm):
    teams = forms.TypedMultipleChoiceField(
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="On each board they see only their teams' work, or all of it if they have none.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own = list(self.instance.teams.all()) if self.instance.pk else []
        self.initial["teams"] = [str(team.pk) for team in own]
        choices = []
        for team in dict.fromkeys([*_shown_teams(), *own]):
            label = format_html("<span>{} <small>{}</small></span>", team, team.works_on)
            choices.append((str(team.pk), label))
        cast(forms.ChoiceField, self.fields["teams"]).choices = choices


class MemberCreationForm(WithTeams, PersonCreationForm):
    pass


class MemberForm(WithTeams, PersonForm):
    pass


admin.site.unregister(User)


@admin.register(User)
class MemberAdmin(PersonAdmin):
    form = MemberForm
    add_form = MemberCreationForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("teams")

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        (title, about), *others = super().get_fieldsets(request, obj)
        fields = list(about["fields"])
        if _shown_teams():
            fields.insert(fields.index("roles") + 1, "teams")
        return [(title, {"fields": fields}), *others]

    def get_list_display(self, request: HttpRequest) -> Any:
        columns: list[Any] = list(super().get_list_display(request))
        divided = {team.queue for team in _shown_teams()}

        @admin.display(description="Teams")
        def in_teams(person: User) -> str | None:
            return _teams_in_words(person, divided)

        if divided:
            columns.insert(columns.index("role_chips") + 1, in_teams)
        return columns

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if "teams" not in form.changed_data:
            return
        person: User = form.instance
        before = set(Team.objects.filter(members=person))
        after = set(Team.objects.filter(pk__in=form.cleaned_data["teams"]))
        person.teams.set(after)
        services.announce()
        for team in after - before:
            members.record_change(request, team, added=[person])
        for team in before - after:
            members.record_change(request, team, removed=[person])
        for name in sorted({team.queue for team in before - after}):
            members.warn_of_leavers(request, queues()[name], [person])


def _shown_teams() -> QuerySet[Team]:
    return Team.objects.filter(queue__in=[queue.name for queue in services.shown_queues()])


def _teams_in_words(person: User, divided: set[str]) -> str | None:
    """With those of the queues that have teams of which the person sees everything."""
    if person.is_admin:
        return "Admin: sees everything"
    teams = list(person.teams.all())
    unlimited = []
    for name in sorted(divided - {team.queue for team in teams}):
        queue = queues()[name]
        if person.is_active and has_role(person, queue.role, Role.MANAGER):
            unlimited.append(f"all {queue.plural}")
    if teams:
        return ", ".join([*map(str, teams), *unlimited])
    return "No team: sees everything" if unlimited else None
