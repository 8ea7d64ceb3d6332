"""Which carrier a file or a person means. Letter case and spacing make no difference."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from recommender.matching.terms import spelling
from recommender.models import Carrier, Notice, Release, Shipment


def ids_meant(written: Collection[str], *, or_names: bool) -> dict[str, list[str]]:
    """For each, the carrier with that id, or else all that have that name."""
    exact = Carrier.objects.filter(reference__among=list(written))
    found = {reference: [reference] for reference in exact.values_list("reference", flat=True)}
    others = [text for text in written if text not in found]
    if not others:
        return found
    # Compared here, because SQLite knows the case of ASCII letters only.
    by_id = {}
    by_name = defaultdict(list)
    for reference, name in Carrier.objects.values_list("reference", "name"):
        by_id[spelling(reference)] = [reference]
        if name and or_names:
            by_name[spelling(name)].append(reference)
    for text in others:
        found[text] = by_id.get(spelling(text)) or by_name[spelling(text)]
    return found


def one_id_each(meant: Mapping[str, list[str]]) -> dict[str, str]:
    """A carrier that is new keeps the first of its spellings."""
    first_spellings: dict[str, str] = {}
    chosen = {}
    for text, ids in meant.items():
        chosen[text] = ids[0] if ids else first_spellings.setdefault(spelling(text), text)
    return chosen


def known_by_name_so_far(names: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """For each new id among some carriers' names, the carrier that shipments added by that name."""
    known = ids_meant(names, or_names=False)
    new_ids_by_name = defaultdict(list)
    for reference, name in names.items():
        if not known[reference]:
            new_ids_by_name[spelling(name)].append(reference)
    if not new_ids_by_name:
        return {}
    nameless = Carrier.objects.filter(name="", source=None).values_list("reference", flat=True)
    old_ids = {}
    for old_id in set(nameless).difference(taken):
        new_ids = new_ids_by_name[spelling(old_id)]
        if len(new_ids) == 1:
            old_ids[new_ids[0]] = old_id
    return old_ids


def change_id(old: str, new: str, revision: int) -> None:
    Carrier.objects.filter(reference=old).update(reference=new, revision=revision)
    Shipment.objects.filter(carrier=old).update(carrier=new, revision=revision)
    Release.objects.filter(carrier=old).update(carrier=new)
    Notice.objects.filter(carrier=old).update(carrier=new)
