"""The catalogue of a job's attributes: which are in use, and what each is."""

from django.db import connection

from intake.kinds import kinds
from intake.models import Attribute
from intake.parsing.roles import ONE_EACH
from intake.storing import revisions

NAMES_IN_A_TABLE = {
    "sqlite": 'SELECT DISTINCT member.key FROM "{}" AS stored, json_each(stored.attributes) member',
    "postgresql": 'SELECT DISTINCT jsonb_object_keys(attributes) FROM "{}"',
}


def give_roles(job: str, roles: dict[str, str]) -> None:
    """By attribute, where a blank takes its role away. Whichever had such a role loses it."""
    attributes = Attribute.objects.filter(job=job)
    with revisions.writing(job):
        for name, role in roles.items():
            if role in ONE_EACH:
                attributes.filter(role=role).update(role="")
            attributes.filter(name=name).update(role=role)


def keep_from_models(job: str, names: list[str]) -> None:
    for name in names:
        unused = {"known": Attribute.Known.UNUSED}
        Attribute.objects.update_or_create(job=job, name=name, defaults=unused)


def with_values(catalogue: str) -> set[str]:
    """Those that any record or event has. It reads them all."""
    names: set[str] = set()
    for kind in kinds.values():
        if kind.catalogue == catalogue:
            with connection.cursor() as cursor:
                table = kind.stored.model._meta.db_table
                cursor.execute(NAMES_IN_A_TABLE[connection.vendor].format(table))
                names.update(name for (name,) in cursor.fetchall())
    return names
