"""What an undone import leaves behind besides rows: its mapping, and its attributes."""

from dataclasses import replace
from datetime import datetime

from core.spelling import plain_name
from intake import attributes, selectors
from intake.imports.options import as_flags, describing
from intake.kinds import kinds
from intake.models import Attribute, Import, Journal, Source
from intake.parsing.mapping import Mapping
from intake.parsing.roles import ONE_EACH
from intake.storing.delivery import Choices
from intake.undoing.later import LaterFiles, journals_after


def forget(journal: Journal, later: LaterFiles) -> None:
    if journal.file.undone_at is None:
        _restore_source(journal)
        _restore_when_known(journal, later)
        attributes.give_roles(kinds[journal.file.kind].catalogue, roles_to_restore(journal, later))
    _delete_new_attributes(journal, later)


def remarks(journal: Journal) -> list[str]:
    """A mapping that a later file has been read by stays as it is."""
    before = journal.source_before["mapping"]
    if not before or not _following(journal):
        return []
    source = Source.objects.get(pk=journal.source)
    now = Mapping.from_json(source.mapping)
    its = set(describing(Mapping.from_json(journal.file.mapping or {}))) & set(describing(now))
    added = sorted(its.difference(describing(Mapping.from_json(before))))
    if not added:
        return []
    return [f"Kept: {as_flags(added)} in the mapping {source}, which a later file has used."]


def roles_to_restore(journal: Journal, later: LaterFiles) -> dict[str, str]:
    """Unless an admin has said otherwise since, or a later file has the column that got one."""
    now = selectors.catalogue(kinds[journal.file.kind].catalogue)
    gave = {}
    for name, (_, after) in journal.role_changes.items():
        if now.get(name) == after and not (after and later.have_column(name)):
            gave[name] = journal.role_changes[name][0]
    held = {role for name, role in now.items() if name not in gave and role in ONE_EACH}
    # A new attribute goes with its rows. If some of those stay, a phone number is still one.
    was_there = journal.attributes_before
    return {name: role for name, role in gave.items() if name in was_there and role not in held}


def _following(journal: Journal) -> Journal | None:
    return journals_after(journal).filter(source=journal.source).first()


def _restore_source(journal: Journal) -> None:
    before = journal.source_before
    following = _following(journal)
    if following:
        following.source_before = before
        following.save(update_fields=["source_before"])
        return
    source = Source.objects.get(pk=journal.source)
    source.arrived_at = before["arrived_at"] and datetime.fromisoformat(before["arrived_at"])
    source.header = before["header"]
    if before["header"]:
        source.mapping = before["mapping"]
    elif source.name:
        source.mapping = _as_described(journal.file).to_json()
    source.save(update_fields=["arrived_at", "mapping", "header"])


def _as_described(file: Import) -> Mapping:
    """A first mapping keeps its name and what was said of it, but nothing that its file taught."""
    mapping = Mapping.from_json(file.mapping or {})
    encoding = mapping.encoding if "encoding" in mapping.stated else ""
    return replace(mapping, encoding=encoding, stated=[])


def _restore_when_known(journal: Journal, later: LaterFiles) -> None:
    """Unless an admin has said otherwise since."""
    choices = Choices(**journal.file.choices)
    said = {plain_name(name): known for name, known in choices.known.items()}
    of_the_job = Attribute.objects.filter(job=kinds[journal.file.kind].catalogue)
    for name, known in journal.attributes_before.items():
        if plain_name(name) in said and not later.have_column(name):
            of_the_job.filter(name=name, known=said[plain_name(name)]).update(known=known)


def _delete_new_attributes(journal: Journal, later: LaterFiles) -> None:
    catalogue = kinds[journal.file.kind].catalogue
    names = set(journal.columns).difference(journal.attributes_before)
    names = {name for name in names if not later.have_column(name)}
    new = Attribute.objects.filter(job=catalogue, name__among=names)
    if new.exists():
        new.exclude(name__among=attributes.with_values(catalogue)).delete()
