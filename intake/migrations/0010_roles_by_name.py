from django.apps.registry import Apps
from django.db import migrations

from intake.parsing.roles import role_by_name

QUEUES = ["orders", "tickets", "leads"]


def give_roles(apps: Apps, schema_editor: object) -> None:
    """Stored attributes get the roles that their names would give them if they came today."""
    for job in QUEUES:
        attributes = apps.get_model("intake", "Attribute").objects.filter(job=job)
        names = list(attributes.values_list("name", flat=True))
        for name in names:
            attributes.filter(name=name).update(role=role_by_name(job, name, names))


class Migration(migrations.Migration):
    dependencies = [("intake", "0009_roles")]

    operations = [migrations.RunPython(give_roles)]
