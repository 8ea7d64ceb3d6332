"""What the dispatcher's lists of loads and of carriers share."""

from itertools import chain

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from core import bulk, exports
from intake.kinds import kinds
from intake.selectors import attribute_names
from intake.storing.records import RecordKind
from recommender.models import Carrier, Shipment

ROWS_PER_PAGE = 50
SEARCHED_WORDS = 6
LONGEST_WORD = 100


def typed_text(typed: str) -> str:
    if "\0" in typed:
        raise Http404
    return typed.strip()


def searched_words(request: HttpRequest) -> list[str]:
    words = typed_text(request.GET.get("q", "")).split()
    return [word[:LONGEST_WORD] for word in words[:SEARCHED_WORDS]]


def in_any_of(fields: list[str], word: str) -> Q:
    found = Q()
    for field in fields:
        found |= Q(**{f"{field}__icontains": word})
    return found


def export(kind_name: str, records: QuerySet[Shipment] | QuerySet[Carrier]) -> HttpResponseBase:
    """In the columns of a file that could be loaded again."""
    kind = kinds[kind_name]
    assert isinstance(kind, RecordKind)
    keys = list(records.values_list("pk", flat=True))
    parts = (kind.representations(records.filter(pk__among=some)) for some in bulk.chunks(keys))
    rows = exports.flattened(
        chain.from_iterable(parts),
        attribute_names(kind.catalogue),
        kind.names,
    )
    return exports.download(kind_name, rows)
