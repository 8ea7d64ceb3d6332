from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orders", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="order",
            name="rescore_at",
            field=models.DateTimeField(help_text="When an event that is dated ahead outdates its score.", null=True),
        ),
    ]
