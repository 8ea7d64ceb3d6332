"""The OpenAPI description of a kind's endpoints, made from its columns."""

from typing import Any

from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse

from intake import limits
from intake.kinds import Column, Kind, Type

Schema = dict[str, Any]

COUNTS = ["added", "changed", "unchanged"]
TEXT, NUMBER, WHOLE = {"type": "string"}, {"type": "number"}, {"type": "integer"}
TIME = {"type": "string", "format": "date-time"}
CELL = {"type": ["string", "number", "boolean", "null"]}
ATTRIBUTES = {"type": "object", "additionalProperties": TEXT}
EXAMPLES = {Type.TEXT: "A-1001", Type.NUMBER: 3, Type.TIME: "2025-03-14T09:30:00Z", Type.DEADLINE: "2025-03-18"}
PAGING = [
    OpenApiParameter("page", int),
    OpenApiParameter("page_size", int, description="100 unless given, and at most 1,000."),
    OpenApiParameter("format", enum=["json", "csv"], description="With csv, the whole list comes as one file."),
]


def object_of(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def or_null(schema: Schema, description: str = "") -> Schema:
    return schema | {"type": [schema["type"], "null"]} | ({"description": description} if description else {})


def answers(code: int, schema: Schema | None, description: str) -> dict[Any, OpenApiResponse]:
    """One success, and the refusals that any request can meet."""
    problem = object_of(row=WHOLE, column=TEXT, cause=TEXT)
    refusals = {
        400: "The request is malformed, or some rows have problems. Nothing was stored.",
        401: "The key is missing, wrong, expired or revoked.",
        403: "The key is not allowed to do this.",
        404: "There is no such item or page.",
        409: "It cannot be done as things stand.",
        413: f"The request is larger than {limits.REQUEST_MEGABYTES} MB.",
        429: "The key has made too many requests. Wait as long as Retry-After says.",
    }
    refusal = object_of(detail=TEXT, problems=list_of(problem))
    return {code: OpenApiResponse(schema, description)} | {c: OpenApiResponse(refusal, w) for c, w in refusals.items()}


def pages_of(item: Schema) -> dict[Any, OpenApiResponse]:
    page = object_of(count=WHOLE, next=or_null(TEXT), previous=or_null(TEXT), results=list_of(item))
    return answers(200, page, "One page.") | {(200, "text/csv"): OpenApiResponse(TEXT, "One page, or the whole list.")}


def operations(kind: Kind) -> dict[str, dict[str, Any]]:
    own = {column.name: of_column(column) for column in kind.columns}
    given = object_of(**own, attributes={"type": "object", "additionalProperties": CELL})
    given |= {"required": kind.names[:1], "additionalProperties": CELL}
    stored = object_of(**own, attributes=ATTRIBUTES)
    answer = object_of(**own, attributes=ATTRIBUTES, **kind.computed)
    batch = object_of(**dict.fromkeys(COUNTS, WHOLE), notes=list_of(TEXT), results=list_of(answer))
    either = {"anyOf": [answer, batch]}
    required = ", ".join(column.name for column in kind.columns if column.required)
    example = {column.name: EXAMPLES[column.type] for column in kind.columns if column.required} | {"region": "North"}
    title = kind.title.lower()
    described = {
        "upsert": {
            "summary": f"Add or update {title}",
            "description": f"Send one object, or a list of up to {limits.BATCH_ROWS:,}. A new one needs {required}. "
            "Any other key is an attribute, and null changes nothing. If any row is bad, none is stored. "
            "A key that may not read gets back only the id and what was computed, without reasons.",
            "request": {"application/json": {"oneOf": [given, list_of(given) | {"maxItems": limits.BATCH_ROWS}]}},
            "responses": answers(201, either, "Something was added.") | answers(200, either, "Nothing was new."),
            "examples": [OpenApiExample("One", example, request_only=True)],
        },
        "list": {"summary": f"List {title}, oldest first", "parameters": PAGING, "responses": pages_of(stored)},
        "one": {"summary": f"Read one of the {title}", "responses": answers(200, answer, "As it stands now.")},
    }
    return {key: own | {"operation_id": f"{kind.name}_{key}"} for key, own in described.items()}


def of_column(column: Column) -> Schema:
    return or_null(
        TIME if column.type.is_time else {Type.NUMBER: NUMBER, Type.FLAG: {"type": "boolean"}}.get(column.type, TEXT),
        column.meaning,
    )
