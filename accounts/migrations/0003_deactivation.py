from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def end_the_access_of_the_inactive(apps: Apps, schema_editor: object) -> None:
    apps.get_model("accounts", "User").objects.filter(is_active=False).update(deactivated_at=timezone.now())
    apps.get_model("accounts", "ApiKey").objects.filter(owner__is_active=False).update(revoked=True)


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
        migrations.AlterField(
            model_name="user",
            name="is_active",
            field=models.BooleanField(
                default=True,
                help_text="Untick to stop this person from signing in. That also revokes their API keys, for good.",
                verbose_name="active",
            ),
        ),
        migrations.RunPython(end_the_access_of_the_inactive),
    ]
