import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="carrier",
            name="preferences_at",
            field=models.DateTimeField(help_text="When they were last changed in Ordersite.", null=True),
        ),
        migrations.AddField(
            model_name="shipmentsettings",
            name="country",
            field=models.CharField(
                blank=True,
                help_text="Such as US or IT. Only in the US are towns and ZIP codes looked up on the map. If it is blank, a market that uses miles is taken to be in the US.",
                max_length=2,
                validators=[
                    django.core.validators.RegexValidator(
                        "^[A-Z]{2}\\Z", "Enter two capital letters, such as US or IT."
                    )
                ],
            ),
        ),
        migrations.AlterField(
            model_name="carrier",
            name="email",
            field=models.CharField(
                blank=True, help_text="Invitations, and news of its bookings, go here.", max_length=200
            ),
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("carrier", models.CharField(db_index=True, max_length=200)),
                ("at", models.DateTimeField()),
                ("words", models.CharField(help_text="To the carrier.", max_length=4000)),
                (
                    "is_from_a_source",
                    models.BooleanField(db_default=False, help_text="Then it is news to the dispatchers too."),
                ),
                ("is_emailed", models.BooleanField(db_default=False, help_text="Or has been found to need no email.")),
                ("seen_by_carrier", models.BooleanField(db_default=False)),
                ("seen_by_dispatchers", models.BooleanField(db_default=False)),
                (
                    "shipment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="recommender.shipment"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [
                    models.Index(condition=models.Q(("is_emailed", False)), fields=["id"], name="notices_to_email")
                ],
            },
        ),
    ]
