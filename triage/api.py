"""What programs can read besides items: final decisions, and the thresholds."""

from typing import Any

from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from intake.api import schema as described
from intake.api.base import Endpoint
from intake.api.schema import NUMBER, TEXT, TIME, WHOLE, or_null
from intake.forms import SinceForm
from triage import selectors
from triage.items import listing
from triage.items.columns import COLUMNS
from triage.items.loading import ItemKind
from triage.models import JOB, Item, Terms, Thresholds


class Decisions(Endpoint):
    def get(self, request: Request) -> Any:
        if not (form := SinceForm(request.query_params)).is_valid():
            raise ParseError(f"since: {form.errors['since'][0]}")
        final = Item.objects.filter(decided_at__isnull=False).order_by("decided_at", "pk")
        if since := form.cleaned_data["since"]:
            final = final.filter(decided_at__gte=since)
        keys = final.values_list("pk", flat=True)
        return self.listed("decisions", keys, lambda some: listing.rows(final.filter(pk__among=list(some))))


class ThresholdHistory(Endpoint):
    def get(self, request: Request) -> Any:
        return self.listed(
            "thresholds", selectors.all_thresholds(), lambda some: list(map(listing.of_thresholds, some))
        )


def urls() -> list[URLPattern]:
    own = {column.name: described.of_column(column) for column in COLUMNS}
    decisions = {
        "operation_id": "triage_decisions",
        "summary": "List final decisions, oldest first",
        "parameters": [OpenApiParameter("since", TIME, description="Only from this time on."), *described.PAGING],
        "responses": described.pages_of(
            described.object_of(**own, **ItemKind.computed, attributes=described.ATTRIBUTES)
        ),
    }
    pair = described.object_of(
        at=TIME,
        state=TEXT | {"enum": Thresholds.State.values},
        cause=TEXT | {"enum": Thresholds.Cause.values},
        by=or_null(TEXT),
        model_version=or_null(WHOLE),
        recycle_below=NUMBER,
        sell_from=NUMBER,
        by_hand={"type": "boolean"},
        promised_cost=or_null(NUMBER, "Per item, audits included."),
        share_checked=NUMBER,
        **{field.name: or_null(NUMBER) for field in Terms._meta.fields},
    )
    thresholds = {
        "operation_id": "triage_thresholds",
        "summary": "List thresholds, newest first",
        "description": "The first whose state is applied is in force.",
        "parameters": described.PAGING,
        "responses": described.pages_of(pair),
    }
    return [
        path("triage/decisions/", Decisions.view({"job": JOB}, get=decisions)),
        path("triage/thresholds/", ThresholdHistory.view({"job": JOB}, get=thresholds)),
    ]
