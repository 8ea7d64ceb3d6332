from django.contrib.auth.forms import BaseUserCreationForm

from accounts.models import User


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]


class PersonCreationForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name", "role"]
