from django.apps.registry import Apps
from django.db import migrations


def forget_examples(apps: Apps, schema_editor: object) -> None:
    """Reports kept a few values of every column, even of those that were not loaded."""
    Import = apps.get_model("intake", "Import")
    for key in list(Import.objects.filter(state="loaded").values_list("pk", flat=True)):
        file = Import.objects.only("report").get(pk=key)
        file.report.pop("first_rows", None)
        for column in file.report.get("columns", []):
            column["examples"] = []
        file.save(update_fields=["report"])


class Migration(migrations.Migration):
    dependencies = [("intake", "0001_initial")]

    operations = [migrations.RunPython(forget_examples)]
