from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("background", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="is_dismissed",
            field=models.BooleanField(default=False, help_text="An admin knows that it was not delivered."),
        ),
        migrations.AddField(
            model_name="message",
            name="not_before",
            field=models.DateTimeField(help_text="When its receiver last asked to be called again.", null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="status",
            field=models.PositiveSmallIntegerField(help_text="What a webhook last answered.", null=True),
        ),
        migrations.AlterField(
            model_name="message",
            name="channel",
            field=models.CharField(
                choices=[
                    ("email", "Email"),
                    ("webhook", "A program"),
                    ("slack", "Slack"),
                    ("teams", "Microsoft Teams"),
                    ("googlechat", "Google Chat"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("is_dismissed", False), ("sent_at", None)), fields=["address"], name="unsent"
            ),
        ),
    ]
