from django.apps.registry import Apps
from django.db import migrations, models

import accounts.models


def carry_roles_over(apps: Apps, schema_editor: object) -> None:
    people = apps.get_model("accounts", "User").objects
    for role in set(people.exclude(role="").values_list("role", flat=True)):
        people.filter(role=role).update(roles=[role])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_deactivation")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="roles",
            field=models.JSONField(default=list, validators=[accounts.models.validate_roles]),
        ),
        migrations.AddField(
            model_name="user",
            name="email",
            field=models.EmailField(blank=True, max_length=254, verbose_name="email address"),
        ),
        migrations.AddField(
            model_name="user",
            name="assignee",
            field=models.CharField(
                blank=True,
                help_text=(
                    "How your files name this person as an assignee or owner. "
                    "Work under that name is listed for them as “Mine”."
                ),
                max_length=200,
                verbose_name="name in your data",
            ),
        ),
        migrations.RunPython(carry_roles_over),
        migrations.RemoveField(model_name="user", name="role"),
    ]
