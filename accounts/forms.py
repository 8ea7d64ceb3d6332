from typing import Any

from django import forms
from django.contrib.auth.forms import AdminPasswordChangeForm, BaseUserCreationForm, UserChangeForm

from accounts.access import job_titles
from accounts.merging import MergingForm
from accounts.models import Ability, Role, User


def roles_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(choices=Role.choices, widget=forms.CheckboxSelectMultiple)


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]


class PersonCreationForm(BaseUserCreationForm):
    roles = roles_field()

    class Meta:
        model = User
        fields = ["username", "name", "email", "roles", "assignee"]


class PersonForm(MergingForm, UserChangeForm):
    is_own = False
    """Admins cannot demote or deactivate themselves, so one always remains."""

    roles = roles_field()

    class Meta:
        model = User
        fields = ["username", "name", "email", "roles", "assignee", "is_active", "password"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["is_active"].disabled = self.is_own

    def clean_roles(self) -> list[str]:
        roles: list[str] = self.cleaned_data["roles"]
        if self.is_own and Role.ADMIN not in roles:
            raise forms.ValidationError("Only another admin can take away your Admin role.")
        return roles


class PasswordResetForm(AdminPasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Passwords are the only way in, so there is no other to switch to.
        self.fields.pop("usable_password", None)


class ApiKeyForm(MergingForm):
    jobs = forms.MultipleChoiceField(
        choices=lambda: list(job_titles.items()),
        widget=forms.CheckboxSelectMultiple,
    )
    abilities = forms.MultipleChoiceField(
        label="It may",
        choices=Ability.choices,
        widget=forms.CheckboxSelectMultiple,
    )
