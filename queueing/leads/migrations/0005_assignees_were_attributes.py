"""Tickets' and leads' attribute named assignee, in any spelling, moves to the column."""

import json
import zlib
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

COLUMN = "assignee"
NOUNS = {"tickets": "ticket", "leads": "lead"}
MOVE = {
    "sqlite": (
        "UPDATE {} SET assignee = json_extract(attributes, '$.' || %(name)s), "
        "attributes = json_remove(attributes, '$.' || %(name)s) "
        "WHERE json_extract(attributes, '$.' || %(name)s) IS NOT NULL"
    ),
    "postgresql": (
        "UPDATE {} SET assignee = attributes ->> %(name)s, attributes = attributes - %(name)s "
        "WHERE attributes ->> %(name)s IS NOT NULL"
    ),
}


def respelt(name: str) -> str:
    return COLUMN if name.casefold() == COLUMN else name


def move_in_journal(cells: dict[str, list[Any]], name: str) -> None:
    documents = [json.loads(cell) if isinstance(cell, str) else cell for cell in cells["attributes"]]
    cells[COLUMN] = [attributes.pop(name, None) for attributes in documents]
    cells["attributes"] = documents


def convert_imports(apps: Apps, kinds: list[str], name: str) -> None:
    """So that they can still be undone."""
    for journal in apps.get_model("intake", "Journal").objects.filter(file__kind__in=kinds):
        journal.columns = list(map(respelt, journal.columns))
        before = journal.attributes_before
        journal.attributes_before = {respelt(other): before[other] for other in before}
        journal.save(update_fields=["columns", "attributes_before"])
    steps = apps.get_model("intake", "Step").objects.filter(file__kind__in=kinds)
    for key in list(steps.values_list("pk", flat=True)):
        step = steps.get(pk=key)
        changes = json.loads(zlib.decompress(step.changes))
        for change in changes:
            if "attributes" in change["before"] and COLUMN not in change["before"]:
                move_in_journal(change["before"], name)
                move_in_journal(change["after"], name)
        step.changes = zlib.compress(json.dumps(changes).encode())
        step.save(update_fields=["changes"])


def convert_rules(apps: Apps, job: str, name: str) -> None:
    conditions = apps.get_model("engine", "Condition").objects
    conditions.filter(rule__queue=job, attribute=name).update(attribute=COLUMN)
    for edition in apps.get_model("engine", "Edition").objects.filter(queue=job):
        for rule in edition.rules:
            for condition in rule["conditions"]:
                condition[0] = respelt(condition[0])
        edition.save(update_fields=["rules"])


def respelt_in_model(part: Any, name: str) -> Any:
    """A model names the column, and features such as "changes/Assignee". No number changes."""
    if isinstance(part, dict):
        return {respelt_in_model(key, name): respelt_in_model(part[key], name) for key in part}
    if isinstance(part, list):
        return [respelt_in_model(member, name) for member in part]
    if isinstance(part, str) and name in (part, part.partition("/")[2]):
        return part.removesuffix(name) + COLUMN
    return part


def convert_models(apps: Apps, job: str, name: str) -> None:
    for version in apps.get_model("registry", "ModelVersion").objects.filter(job=job).iterator():
        version.parameters = respelt_in_model(version.parameters, name)
        version.figures = respelt_in_model(version.figures, name)
        version.save(update_fields=["parameters", "figures"])


def convert_job(apps: Apps, editor: BaseDatabaseSchemaEditor, job: str, noun: str) -> None:
    kinds = [job, f"{noun}_events"]
    attributes = apps.get_model("intake", "Attribute").objects.filter(job=job)
    sources = apps.get_model("intake", "Source").objects.filter(kind__in=kinds)
    names = set(attributes.values_list("name", flat=True))
    names.update(*sources.values_list("columns", flat=True))
    for name in [name for name in names if respelt(name) == COLUMN]:
        with editor.connection.cursor() as cursor:
            for table in (f"{job}_{noun}", f"{job}_{noun}event"):
                cursor.execute(MOVE[editor.connection.vendor].format(table), {"name": name})
        # The row stays, for what an admin has said of when it is known.
        attributes.filter(name=name).update(name=COLUMN)
        for source in sources.all():
            source.columns = list(map(respelt, source.columns))
            source.save(update_fields=["columns"])
        convert_imports(apps, kinds, name)
        convert_rules(apps, job, name)
        convert_models(apps, job, name)
        for settings in apps.get_model(job, f"{noun}settings").objects.all():
            shown = map(str.strip, settings.row_attributes.split(","))
            settings.row_attributes = ", ".join(other for other in shown if other != name)
            settings.save(update_fields=["row_attributes"])


def convert(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for job, noun in NOUNS.items():
        convert_job(apps, editor, job, noun)


class Migration(migrations.Migration):
    dependencies = [
        ("engine", "0005_alerts_on_risk_now"),
        ("intake", "0009_roles"),
        ("leads", "0004_assignees_and_links"),
        ("registry", "0003_undoing"),
        ("tickets", "0005_assignees_and_links"),
    ]

    operations = [migrations.RunPython(convert)]
