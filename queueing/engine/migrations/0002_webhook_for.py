import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="webhook_for",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "Go by its address"),
                    ("webhook", "A program"),
                    ("slack", "Slack"),
                    ("teams", "Microsoft Teams"),
                    ("googlechat", "Google Chat"),
                ],
                help_text="Each takes a different body. An address that is not recognised is taken for a program's.",
                max_length=10,
                verbose_name="the webhook is for",
            ),
        ),
        migrations.AlterField(
            model_name="alert",
            name="webhook",
            field=models.URLField(
                blank=True,
                help_text="The address that Slack, Teams, Google Chat or your own program gives you.",
                max_length=500,
                validators=[django.core.validators.URLValidator(["http", "https"])],
            ),
        ),
    ]
