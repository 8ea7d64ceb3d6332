"""The catalogue of a job's attributes: which are in use, and what each is."""

from collections import defaultdict

from django.db import connection

from accounts import audit
from accounts.models import User
from intake import selectors
from intake.kinds import kinds
from intake.models import Attribute
from intake.parsing.roles import ONE_EACH, once_displaced
from intake.storing import revisions

NAMES_IN_A_TABLE = {
    "sqlite": 'SELECT DISTINCT member.key FROM "{}" AS stored, json_each(stored.attributes) member',
    "postgresql": 'SELECT DISTINCT jsonb_object_keys(attributes) FROM "{}"',
}
ROWS_FOR_EXAMPLES = 300
EXAMPLES = 3


def job_of(catalogue: str) -> str:
    return next(kind.job for kind in kinds.values() if kind.catalogue == catalogue)


def give_roles(job: str, roles: dict[str, str]) -> None:
    """By attribute, where a blank takes its role away. Whichever had it is displaced."""
    if not roles:
        return
    attributes = Attribute.objects.filter(job=job)
    with revisions.writing(job):
        for name, role in roles.items():
            if role in ONE_EACH:
                attributes.filter(role=role).update(role=once_displaced(role))
            attributes.filter(name=name).update(role=role)


def say_when_known(job: str, name: str, known: str) -> None:
    Attribute.objects.update_or_create(job=job, name=name, defaults={"known": known})


def keep_from_models(job: str, names: list[str]) -> None:
    for name in names:
        say_when_known(job, name, Attribute.Known.UNUSED)


def remove_the_empty(catalogue: str, actor: User) -> list[str]:
    """Returns their names. A file that is being loaded may be about to fill one."""
    job = job_of(catalogue)
    with revisions.turn_for_a_file(job):
        in_use = with_values(catalogue)
        empty = [name for name in selectors.attribute_names(catalogue) if name not in in_use]
        with revisions.writing(job):
            Attribute.objects.filter(job=catalogue, name__among=empty).delete()
            for name in empty:
                audit.record(actor, f"Removed an attribute of {catalogue}", name)
    return empty


def examples(catalogue: str) -> dict[str, list[str]]:
    """A few values of each, from the latest rows."""
    found: dict[str, list[str]] = defaultdict(list)
    for kind in kinds.values():
        if kind.catalogue != catalogue:
            continue
        latest = kind.stored.order_by("-pk").values("attributes", *kind.catalogued)
        for row in latest[:ROWS_FOR_EXAMPLES]:
            for name, value in (row.pop("attributes") | row).items():
                if value and value not in found[name] and len(found[name]) < EXAMPLES:
                    found[name].append(value)
    return found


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
