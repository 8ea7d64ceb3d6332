from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest

from accounts import jobs
from accounts.admin.base import AuditedAdmin, chip
from accounts.admin_site import Group
from accounts.merging import MergingForm
from accounts.models import Ability, ApiKey


class ApiKeyForm(MergingForm):
    jobs = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    abilities = forms.MultipleChoiceField(
        choices=Ability.choices,
        widget=forms.CheckboxSelectMultiple,
    )
    expiry_date = forms.DateTimeField(
        required=False,
        widget=forms.DateTimeInput(attrs={"type": "datetime-local"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A revoked key's page has no fields.
        if "jobs" in self.fields:
            offered = dict.fromkeys([*jobs.shown_jobs(), *self.instance.jobs])
            field = cast(forms.ChoiceField, self.fields["jobs"])
            field.choices = [(job, jobs.title_of(job)) for job in offered]


@admin.register(ApiKey)
class ApiKeyAdmin(AuditedAdmin):
    group = Group.PEOPLE
    icon = "key-round"
    place = 3
    lede = "Let your own programs send data to Ordersite and read its lists."
    when_empty = "Add a key for each program, so that you can stop one without stopping the rest."
    words = {
        "name": ("Name", "What will use it, such as “Web shop”."),
        "owner": (
            "Owner",
            "The key sees what this person sees, and acts in their name. "
            "It stops working if they are deactivated.",
        ),
        "jobs": ("Jobs that it can use", ""),
        "abilities": ("What it can do", ""),
        "expiry_date": ("Expires", "Leave blank for never."),
        "revoked": ("Revoked", "Stops the key at once. This cannot be undone."),
    }

    form = ApiKeyForm
    fields = ["name", "owner", "jobs", "abilities", "expiry_date", "revoked"]
    list_display = ["name", "starts_with", "owner", "allowed_to", "expires", "status"]
    list_select_related = ["owner"]

    def get_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> Any:
        return [name for name in self.fields if obj or name != "revoked"]

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        if not change:
            key = ApiKey.objects.assign_key(cast(ApiKey, obj))
            messages.warning(request, f"Copy this key now, because it cannot be shown again: {key}")
        super().save_model(request, obj, form, change)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"owner": request.user}

    def has_change_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return not (obj and obj.revoked)

    def has_delete_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        """Keys are revoked instead, so that what they sent keeps its source."""
        return False

    @admin.display
    def starts_with(self, key: ApiKey) -> str:
        return key.prefix

    @admin.display
    def allowed_to(self, key: ApiKey) -> str:
        titles = ", ".join(map(jobs.title_of, key.jobs))
        return f"{', '.join(key.abilities).capitalize()}: {titles}"

    @admin.display(empty_value="Never")
    def expires(self, key: ApiKey) -> object:
        return key.expiry_date

    @admin.display
    def status(self, key: ApiKey) -> str:
        if key.revoked:
            return chip("Revoked")
        return chip("Expired", "warn") if key.has_expired else chip("Active", "good")
