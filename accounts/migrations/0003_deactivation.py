from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def end_the_sessions_of_the_inactive(apps: Apps, schema_editor: object) -> None:
    apps.get_model("accounts", "User").objects.filter(is_active=False).update(deactivated_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_submission"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="deactivated_at",
            field=models.DateTimeField(editable=False, help_text="The last time, even if active again.", null=True),
        ),
        migrations.RunPython(end_the_sessions_of_the_inactive),
    ]
