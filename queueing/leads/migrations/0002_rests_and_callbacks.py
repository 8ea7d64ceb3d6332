import django.core.validators
from django.apps.registry import Apps
from django.db import migrations, models


def add_the_callback_rule(apps: Apps, schema_editor: object) -> None:
    """A new installation has no edition yet, and gets the rule with the other defaults."""
    Edition = apps.get_model("engine", "Edition")
    Rule = apps.get_model("engine", "Rule")
    last = Edition.objects.filter(queue="leads").order_by("pk").last()
    if last is None:
        return
    fields = {"name": "Callback due", "weight": 100.0, "signal": "callback", "enabled": True, "excludes": False}
    rule = Rule.objects.create(queue="leads", **fields)
    rules = [*last.rules, {"id": rule.pk, **fields, "conditions": []}]
    Edition.objects.create(queue="leads", rules=rules, summary="An upgrade added Callback due at 100")


class Migration(migrations.Migration):
    dependencies = [
        ("leads", "0001_initial"),
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="lead",
            name="rescore_at",
            field=models.DateTimeField(help_text="When an event that is dated ahead outdates its score.", null=True),
        ),
        migrations.AddField(
            model_name="leadevent",
            name="callback_at",
            field=models.DateTimeField(help_text="For a call, when the lead is to be called again.", null=True),
        ),
        migrations.AddField(
            model_name="leadsettings",
            name="rest_hours",
            field=models.FloatField(
                default=4,
                help_text="How many hours a lead stays off the call list after a call, unless a callback time was given.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(2160),
                ],
            ),
        ),
        migrations.RunPython(add_the_callback_rule),
    ]
