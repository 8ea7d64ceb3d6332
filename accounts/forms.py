from typing import Any

from django.contrib.auth.forms import AdminPasswordChangeForm, BaseUserCreationForm

from accounts.models import User


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]


class PersonCreationForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name", "role"]


class PasswordResetForm(AdminPasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Passwords are the only way in, so there is no other to switch to.
        self.fields.pop("usable_password", None)
