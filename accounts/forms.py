from typing import Any

from django import forms
from django.contrib.auth.forms import AdminPasswordChangeForm, BaseUserCreationForm, UserChangeForm

from accounts.access import job_titles
from accounts.merging import MergingForm
from accounts.models import Ability, User


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]


class PersonCreationForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name", "role"]


class PersonForm(MergingForm, UserChangeForm):
    class Meta:
        model = User
        fields = ["username", "name", "role", "is_active", "password"]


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
