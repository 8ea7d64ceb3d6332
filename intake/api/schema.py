"""What the descriptions of all endpoints share.

Serializers describe answers and check small requests. Answers are built as plain dicts, because
running each row through a serializer would cost more than storing it.
"""

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.utils import (
    Direction,
    OpenApiParameter,
    OpenApiResponse,
    PolymorphicProxySerializer,
    extend_schema_field,
    inline_serializer,
)
from rest_framework import serializers

from intake import limits

Responses = dict[int | tuple[int, str], OpenApiResponse]

CELL = {"type": ["string", "number", "boolean", "null"]}
PAGING = [
    OpenApiParameter("page", int),
    OpenApiParameter("page_size", int, description="100 unless given, and at most 1,000."),
    OpenApiParameter(
        "format",
        enum=["json", "csv"],
        description="With csv, the whole list comes as one file.",
    ),
]
REFUSALS = {
    400: "The request is malformed, or some rows have problems. Nothing was stored.",
    401: "The key is missing, wrong, expired or revoked.",
    403: "The key is not allowed to do this.",
    404: "There is no such item or page.",
    409: "It cannot be done as things stand.",
    413: f"The request is larger than {limits.REQUEST_MEGABYTES} MB.",
    429: "The key has made too many requests. Wait as long as Retry-After says.",
}


class RowProblemSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    column = serializers.CharField()
    cause = serializers.CharField()


class RefusalSerializer(serializers.Serializer):
    detail = serializers.CharField()
    problems = RowProblemSerializer(many=True, required=False)


class RowSerializer(serializers.Serializer):
    """Any other key is a cell of the row: text, a number, true, false or null."""


class RowExtension(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """A serializer has no way of its own to say that it takes keys that it doesn't name."""

    target_class = RowSerializer
    match_subclasses = True

    def map_serializer(
        self,
        auto_schema: openapi.AutoSchema,
        direction: Direction,
    ) -> dict[str, object]:
        named = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)  # type: ignore[no-untyped-call]
        return named | {"additionalProperties": CELL}


@extend_schema_field(CELL)
class CellField(serializers.Field):
    pass


class AutoSchema(openapi.AutoSchema):
    """Each endpoint is listed under its job."""

    def get_tags(self) -> list[str]:
        return [self.view.job]

    def get_operation_id(self) -> str:
        view_name = type(self.view).__name__
        return f"{self.view.job}_{view_name}_{self.method}".lower()


def answers(code: int, answer: object, description: str) -> Responses:
    """One success, and the refusals that any request can meet."""
    responses: Responses = {code: OpenApiResponse(answer, description)}
    for refusal_code, meaning in REFUSALS.items():
        responses[refusal_code] = OpenApiResponse(RefusalSerializer, meaning)
    return responses


def pages_of(item: type[serializers.Serializer]) -> Responses:
    page = inline_serializer(
        f"{_name_of(item)}Page",
        {
            "count": serializers.IntegerField(),
            "next": serializers.CharField(allow_null=True),
            "previous": serializers.CharField(allow_null=True),
            "results": item(many=True),
        },
    )
    responses = answers(200, page, "One page.")
    responses[200, "text/csv"] = OpenApiResponse(str, "One page, or the whole list.")
    return responses


def one_or_many(row: type[RowSerializer]) -> PolymorphicProxySerializer:
    return either(f"{_name_of(row)}OrList", row, row(many=True))


def either(name: str, *shapes: object) -> PolymorphicProxySerializer:
    return PolymorphicProxySerializer(name, list(shapes), resource_type_field_name=None, many=False)


def _name_of(serializer: type[serializers.Serializer]) -> str:
    return serializer.__name__.removesuffix("Serializer")
