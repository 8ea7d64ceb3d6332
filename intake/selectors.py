from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from math import inf

from django.db.models import Max, QuerySet
from django.utils import timezone

from core.spelling import plain_name
from intake.kinds import Kind, kinds
from intake.models import Attribute, Import, Source
from intake.parsing.mapping import Mapping

LEAST_HEADER_OVERLAP = 0.6
GAPS_REMEMBERED = 10
LEAST_GAPS = 3
SAME_SITTING = timedelta(minutes=10)
GRACE = 1.25


@dataclass(frozen=True)
class Arrivals:
    last: datetime | None
    overdue: list[Source]


def attribute_names(job: str) -> list[str]:
    """In the order in which they were first seen."""
    return list(Attribute.objects.filter(job=job).values_list("name", flat=True))


def attributes_known(job: str) -> dict[str, str]:
    """What admins have said about when attributes are known."""
    return dict(Attribute.objects.filter(job=job).exclude(known="").values_list("name", "known"))


def reported_until(kind: str) -> dict[int, float]:
    """For each source of files, the latest time in any of them. It has said nothing of what happened since."""
    loaded = Import.objects.filter(kind=kind, state=Import.State.LOADED, latest_time__isnull=False).order_by()
    return dict(loaded.values("source").annotate(latest=Max("latest_time")).values_list("source", "latest"))


def reach(job: str) -> float:
    """The moment up to which any of a job's sources has reported."""
    own = [kind.name for kind in kinds.values() if kind.job == job and kind.catalogue == job]
    by_request = Source.objects.filter(kind__in=own, imports=None).aggregate(last=Max("arrived_at"))["last"]
    by_file = (latest for kind in own for latest in reported_until(kind).values())
    return max([by_request.timestamp() if by_request else -inf, *by_file])


def saved_mappings() -> QuerySet[Source]:
    return Source.objects.filter(api_key=None).exclude(name="")


def source_named(kind: Kind, name: str) -> Source:
    """Unsaved if there is none yet. Files that are loaded under no name share one."""
    return Source.objects.filter(kind=kind.name, api_key=None, name__iexact=name).first() or Source(
        kind=kind.name, name=name
    )


def recognise(kind: Kind, header: list[str]) -> Source | None:
    """The saved mapping whose files have had much the same columns."""
    names = set(map(plain_name, header))

    def overlap(source: Source) -> float:
        required = Mapping.from_json(source.mapping).wanted(column.name for column in kind.columns if column.required)
        theirs = set(map(plain_name, source.header))
        return len(names & theirs) / len(names | theirs) * (required <= names)

    best = max(saved_mappings().filter(kind=kind.name).order_by("-arrived_at"), key=overlap, default=None)
    return best if best and overlap(best) >= LEAST_HEADER_OVERLAP else None


def arrivals(job: str) -> Arrivals:
    own = [kind.name for kind in kinds.values() if kind.job == job]
    sources = Source.objects.filter(kind__in=own, arrived_at__isnull=False).defer("mapping", "header", "columns")
    last = max((source.arrived_at for source in sources if source.arrived_at), default=None)
    return Arrivals(last, [source for source in sources if is_overdue(source)])


def is_overdue(source: Source) -> bool:
    gap = timedelta(hours=source.due_every) if source.due_every else _longest_recent_gap(source)
    return bool(gap and source.arrived_at and timezone.now() - source.arrived_at > GRACE * gap)


def _longest_recent_gap(source: Source) -> timedelta | None:
    """The longest, so that a weekend that has been seen once raises no alarm."""
    if source.api_key_id:
        return None
    loads = source.imports.filter(state=Import.State.LOADED).values_list("created_at", flat=True)[: GAPS_REMEMBERED + 1]
    gaps = [later - earlier for later, earlier in pairwise(loads) if later - earlier > SAME_SITTING]
    return max(gaps) if len(gaps) >= LEAST_GAPS else None
