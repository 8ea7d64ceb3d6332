from django.apps.registry import Apps
from django.db import migrations

QUEUES = ["orders", "tickets", "leads"]
ROLES = ["title", "text", "customer", "phone", "email", "link", "value"]


def give_roles(apps: Apps, schema_editor: object) -> None:
    """An attribute with a role's own name has that role."""
    attributes = apps.get_model("intake", "Attribute").objects.filter(job__in=QUEUES)
    for role in ROLES:
        attributes.filter(name__iexact=role).update(role=role)


class Migration(migrations.Migration):
    dependencies = [("intake", "0009_roles")]

    operations = [migrations.RunPython(give_roles)]
