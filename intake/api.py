"""Every kind's endpoints. A request's rows go through the same checks as a file's."""

import json
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import URLPattern, path
from rest_framework import status
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.refusal import Refusal
from intake import api_base, api_schema, header, limits, services
from intake.findings import Question, counted
from intake.kinds import Kind, kinds
from intake.models import Source
from intake.records import RecordKind

PROBLEMS_RETURNED = 1000


class Upsert(api_base.Endpoint):
    kind: Kind

    def post(self, request: Request) -> Response:
        is_batch = isinstance(request.data, list)
        objects = request.data if is_batch else [request.data]
        if not 0 < len(objects) <= limits.BATCH_ROWS:
            raise ParseError(f"A batch holds from 1 to {limits.BATCH_ROWS:,} objects, and this has {len(objects):,}.")
        rows = [self._cells(given, number) for number, given in enumerate(objects, start=1)]
        source, _ = Source.objects.get_or_create(kind=self.kind.name, api_key=request.auth)
        try:
            load = services.check_rows(self.kind, source, rows)
        except Question as question:
            hint = " Write times in ISO 8601." * (question.option == "dates")
            raise ParseError(f"{question}{hint}".replace("Line ", "Row ", 1)) from question
        except Refusal as refusal:
            raise ParseError(str(refusal)) from refusal
        if load.tally.refused:
            problems = islice(load.findings.problems(), PROBLEMS_RETURNED)
            answer = {
                "detail": f"Nothing was stored, because of a problem in {counted(load.tally.refused, 'row')}.",
                "problems": [{"row": p.line, "column": p.column, "cause": p.cause} for p in problems],
            }
            return Response(answer, status.HTTP_400_BAD_REQUEST)
        tally = services.write_rows(load)
        results = self.kind.answers(load.batch.typed[self.kind.names[0]].tolist())
        counts = {name: count for name, count in asdict(tally).items() if name in api_schema.COUNTS}
        answer = counts | {"notes": load.findings.notes, "results": results} if is_batch else results[0]
        return Response(answer, status.HTTP_201_CREATED if tally.added else status.HTTP_200_OK)

    def _cells(self, given: Any, number: int) -> dict[str, str]:
        if not isinstance(given, dict):
            raise ParseError(f"Row {number} is not a JSON object.")
        if isinstance(given.get("attributes"), dict):
            # The shape in which records are read, so what only Ordersite can say of them is passed over.
            own = {name: value for name, value in given.items() if name not in ["attributes", *self.kind.computed]}
            given = given["attributes"] | own
        cells = {}
        for name, value in zip(header.column_names(list(given)), given.values(), strict=True):
            if isinstance(value, dict | list):
                raise ParseError(f"Row {number}, {name}: A value must be text, a number, true, false or null.")
            cells[name] = "" if value is None else value if isinstance(value, str) else json.dumps(value)
            if len(cells[name]) > limits.CELL_LENGTH:
                raise ParseError(f"Row {number}, {name}: It is longer than {limits.CELL_LENGTH:,} characters.")
        return cells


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


class OneRecord(api_base.Endpoint):
    kind: RecordKind

    def get(self, request: Request, id: str) -> Response:
        if not self.kind.model._default_manager.filter(reference=id).exists():
            raise Http404
        return Response(self.kind.look_up(id))


def urls() -> list[URLPattern]:
    patterns = []
    for kind in kinds.values():
        own, described = {"kind": kind, "job": kind.job}, api_schema.operations(kind)
        if isinstance(kind, RecordKind):
            patterns.append(path(f"{kind.name}/", Records.view(own, get=described["list"], post=described["upsert"])))
            patterns.append(path(f"{kind.name}/<path:id>/", OneRecord.view(own, get=described["one"])))
        else:
            patterns.append(path(f"{kind.name}/", Upsert.view(own, post=described["upsert"])))
    return patterns
