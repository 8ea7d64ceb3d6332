from django.apps.registry import Apps
from django.db import migrations, models


def hold_earlier_rollbacks(apps: Apps, schema_editor: object) -> None:
    Publication = apps.get_model("registry", "Publication")
    for job in Publication.objects.values_list("version__job", flat=True).distinct():
        publications = Publication.objects.filter(version__job=job)
        last = publications.latest("pk")
        last.holds = publications.filter(version__number__gt=last.version.number).exists()
        last.save()


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="publication",
            name="holds",
            field=models.BooleanField(default=False, help_text="It was a rollback, which training must not undo."),
        ),
        migrations.RunPython(hold_earlier_rollbacks),
    ]
