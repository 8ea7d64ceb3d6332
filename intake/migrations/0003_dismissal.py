from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0002_forget_examples"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="is_dismissed",
            field=models.BooleanField(default=False, help_text="An admin knows that it was not loaded."),
        ),
    ]
