"""Every kind's endpoints. A request's rows go through the same checks as a file's."""

from dataclasses import asdict
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import URLPattern, path
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from core.words import counted
from intake.api import base
from intake.api.serializers import COUNTS, KindOperations
from intake.imports import services
from intake.kinds import Kind, kinds
from intake.models import Source
from intake.storing.records import RecordKind

PROBLEMS_RETURNED = 1000


class Upsert(base.Endpoint):
    kind: Kind

    def post(self, request: Request) -> Response:
        is_batch = isinstance(request.data, list)
        with base.reading_rows():
            rows = self.rows(self._flattened)
            source, _ = Source.objects.get_or_create(kind=self.kind.name, api_key=request.auth)
            load = services.check_rows(self.kind, source, rows)
        if load.tally.refused:
            problems = islice(load.findings.problems(), PROBLEMS_RETURNED)
            answer = {
                "detail": f"Nothing was stored, because of a problem in {counted(load.tally.refused, 'row')}.",
                "problems": [{"row": p.line, "column": p.column, "cause": p.cause} for p in problems],
            }
            return Response(answer, status.HTTP_400_BAD_REQUEST)
        results = [self._allowed(answer) for answer in services.store_request(load)]
        tally = load.tally
        counts = {name: count for name, count in asdict(tally).items() if name in COUNTS}
        # A note can tell how a row differs from what is stored.
        notes = load.findings.notes if self.may_read else []
        answer = counts | {"notes": notes, "results": results} if is_batch else results[0]
        return Response(answer, status.HTTP_201_CREATED if tally.added else status.HTTP_200_OK)

    def _allowed(self, answer: dict[str, Any]) -> dict[str, Any]:
        """Posting a bare id changes nothing, so for a key that may not read it must not be a way to read."""
        if self.may_read:
            return answer
        computed = [name for name in self.kind.computed if name not in self.kind.for_readers_only]
        return {name: answer[name] for name in [self.kind.names[0], *computed]}

    def _flattened(self, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(attributes := given.get("attributes"), dict):
            return given
        # The shape in which records are read, so what only Ordersite can say of them is passed over.
        return attributes | {
            name: own for name, own in given.items() if name not in ["attributes", *self.kind.computed]
        }


class Records(Upsert):
    kind: RecordKind

    def get(self, request: Request) -> Any:
        records: QuerySet[Any] = self.kind.model._default_manager.order_by("pk")
        return self.listed(
            self.kind.name,
            records.values_list("pk", flat=True),
            lambda keys: self.kind.representations(records.filter(pk__in=list(keys))),
            self.kind.catalogue,
            self.kind.names,
        )


class OneRecord(base.Endpoint):
    kind: RecordKind

    def get(self, request: Request, id: str) -> Response:
        if not self.kind.model._default_manager.filter(reference=id).exists():
            raise Http404
        return Response(self.kind.look_up(id))


def urls() -> list[URLPattern]:
    patterns = []
    for kind in kinds.values():
        attributes = {"kind": kind, "job": kind.job}
        operations = KindOperations(kind)
        if isinstance(kind, RecordKind):
            records = Records.view(attributes, get=operations.read_all(), post=operations.upsert())
            one_record = OneRecord.view(attributes, get=operations.read_one())
            patterns.append(path(f"{kind.name}/", records))
            patterns.append(path(f"{kind.name}/<path:id>/", one_record))
        else:
            upsert = Upsert.view(attributes, post=operations.upsert())
            patterns.append(path(f"{kind.name}/", upsert))
    return patterns
