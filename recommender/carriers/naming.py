"""Which carrier is meant by what a file or a person has written. Letter case and spacing make no difference."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from recommender.matching.terms import spelling
from recommender.models import Carrier, Notice, Release, Shipment


def ids_meant(written: Collection[str], *, or_names: bool) -> dict[str, list[str]]:
    """For each, the carrier with that id, or else all that have that name."""
    exact = Carrier.objects.filter(reference__among=list(written)).values_list("reference", flat=True)
    found = {reference: [reference] for reference in exact}
    if others := [text for text in written if text not in found]:
        # Compared here, because SQLite knows the case of ASCII letters only.
        by_id, by_name = {}, defaultdict(list)
        for reference, name in Carrier.objects.values_list("reference", "name"):
            by_id[spelling(reference)] = [reference]
            if name and or_names:
                by_name[spelling(name)].append(reference)
        found |= {text: by_id.get(spelling(text)) or by_name[spelling(text)] for text in others}
    return found


def one_id_each(meant: Mapping[str, list[str]]) -> dict[str, str]:
    """A carrier that is new keeps the first of its spellings."""
    firsts: dict[str, str] = {}
    return {text: ids[0] if ids else firsts.setdefault(spelling(text), text) for text, ids in meant.items()}


def known_by_name_so_far(names: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Given some carriers' names by id: for each new id, the carrier that shipments have added under its name."""
    known = ids_meant(names, or_names=False)
    new = defaultdict(list)
    for reference, name in names.items():
        if not known[reference]:
            new[spelling(name)].append(reference)
    nameless = set(Carrier.objects.filter(name="", source=None).values_list("reference", flat=True)) if new else set()
    return {ids[0]: old for old in nameless.difference(taken) if len(ids := new[spelling(old)]) == 1}


def change_id(old: str, new: str, revision: int) -> None:
    Carrier.objects.filter(reference=old).update(reference=new, revision=revision)
    Shipment.objects.filter(carrier=old).update(carrier=new, revision=revision)
    Release.objects.filter(carrier=old).update(carrier=new)
    Notice.objects.filter(carrier=old).update(carrier=new)
