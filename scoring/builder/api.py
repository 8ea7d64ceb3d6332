"""Reading built models, and scoring records with them."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiExample
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Ability
from core.refusal import Refusal
from intake import limits
from intake.api import schema as described
from intake.api.base import Endpoint, reading_rows
from scoring.builder import applying, presenting, selectors
from scoring.builder.models import Build


class Models(Endpoint):
    def get(self, request: Request) -> Any:
        return self.listed(
            "models", selectors.builds(), lambda some: list(map(selectors.summary, some)), columns=selectors.SUMMARY
        )


class OneModel(Endpoint):
    def get(self, request: Request, id: int) -> Response:
        build = get_object_or_404(Build, pk=id)
        if not build.has_result:
            raise Refusal(build.refusal or f"{build} is not built yet.")
        sql = selectors.model_of(build).to_sql() if build.can_score else None
        return Response(presenting.as_json(build) | {"sql": sql})


class Score(Endpoint):
    changes_need = Ability.READ

    def post(self, request: Request, id: int) -> Response:
        model = selectors.model_of(get_object_or_404(Build.objects.defer("report"), pk=id))
        with reading_rows():
            results = applying.score_records(model, self.rows())
        return Response({"results": results} if isinstance(request.data, list) else results[0])


def urls() -> list[URLPattern]:
    text, number, whole = described.TEXT, described.NUMBER, described.WHOLE
    object_of, list_of, or_null = described.object_of, described.list_of, described.or_null
    summary = object_of(
        id=whole,
        **dict.fromkeys(["outcome", "file"], text),
        **dict.fromkeys(["by", "verdict", "refusal"], or_null(text)),
        created_at=described.TIME,
        test_auc=or_null(number),
        open_questions=list_of(text),
    )
    part = object_of(rows=whole, auc=number, confusion=object_of(**dict.fromkeys(presenting.COUNTS, whole)))
    report = object_of(
        id=whole,
        verdict=object_of(grade=text, headline=text, reasons=list_of(text), warnings=list_of(text)),
        questions=list_of(object_of(column=text, share=number, question=text)),
        kept=list_of(text),
        removed=list_of(object_of(name=text, step=text, reason=text, figure=or_null(number))),
        variables=list_of(object_of(name=text, **dict.fromkeys(["coefficient", "p", "odds_ratio"], number))),
        train=part,
        test=part,
        formula=object_of(intercept=number, threshold=number, blanks=list_of(text), terms=list_of(object_of())),
        sql=or_null(text, "Null if no variable was left."),
    )
    record = {"type": "object", "additionalProperties": described.CELL}
    result = object_of(
        probability=number,
        predicted=text,
        intercept=number,
        contributions={"type": "object", "additionalProperties": number},
        notes=list_of(text),
    )

    def route(tail: str, view: type[Endpoint], name: str, method: str, **operation: Any) -> URLPattern:
        operations = {method: operation | {"operation_id": f"builder_{name}"}}
        return path(f"builder/{tail}", view.view({"job": "builder"}, **operations), name=f"builder_{name}")

    return [
        route(
            "",
            Models,
            "list",
            "get",
            summary="List built models, newest first",
            parameters=described.PAGING,
            responses=described.pages_of(summary),
        ),
        route(
            "<int:id>/",
            OneModel,
            "one",
            "get",
            summary="Read a model's report, formula and SQL",
            responses=described.answers(200, report, "The report."),
        ),
        route(
            "<int:id>/score/",
            Score,
            "score",
            "post",
            summary="Score records with a model",
            description=f"Send one object, or a list of up to {limits.BATCH_ROWS:,}, with the table's column names. "
            "Nothing is stored, so a key that may read is enough. With the intercept, the contributions add up to "
            "the log odds.",
            request={"application/json": {"oneOf": [record, list_of(record) | {"maxItems": limits.BATCH_ROWS}]}},
            responses=described.answers(200, {"anyOf": [result, object_of(results=list_of(result))]}, "Scored."),
            examples=[OpenApiExample("One", {"plan": "Monthly", "support_calls": 3}, request_only=True)],
        ),
    ]
