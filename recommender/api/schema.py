"""What the matching endpoints take and give."""

from math import isnan
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from intake import limits
from intake.api.schema import (
    ATTRIBUTES,
    NUMBER,
    PAGING,
    TEXT,
    TIME,
    WHOLE,
    answers,
    list_of,
    object_of,
    or_null,
    pages_of,
)
from recommender.models import LARGEST, LoadState, Reaction


class LoadRequest(serializers.Serializer):
    id = serializers.CharField(help_text="The load's.")


class BookingRequest(LoadRequest):
    terms = serializers.CharField(
        required=False, help_text="From the load as you saw it. If they differ now, it is not booked."
    )


class ReleaseRequest(LoadRequest):
    carrier = serializers.CharField(required=False, help_text="If given, no other carrier's booking is released.")


class ReactionRequest(LoadRequest):
    reaction = serializers.ChoiceField(Reaction.Kind.values, allow_null=True, help_text="Null takes either back.")


class InvitationRequest(serializers.Serializer):
    carrier = serializers.CharField()


class PreferencesRequest(serializers.Serializer):
    equipment = serializers.CharField(required=False, allow_blank=True, max_length=limits.NAME_LENGTH)
    home = serializers.CharField(required=False, allow_blank=True, max_length=limits.NAME_LENGTH)
    radius = serializers.FloatField(required=False, allow_null=True, min_value=0, max_value=LARGEST)
    destinations = serializers.CharField(required=False, allow_blank=True, max_length=limits.NAME_LENGTH)

    def validate_radius(self, radius: float | None) -> float | None:
        if radius is not None and isnan(radius):
            raise serializers.ValidationError("A valid number is required.")
        return radius


FLAG = {"type": "boolean"}
STATE = TEXT | {"enum": LoadState.values}
CARD = {
    **dict.fromkeys(["id", "origin", "destination"], TEXT),
    "state": STATE,
    "match": or_null(WHOLE, "A percentage. Null once the load is no longer on offer."),
    "reasons": list_of(TEXT),
    **dict.fromkeys(["equipment", "mode", "shipper"], or_null(TEXT)),
    "pickup_at": or_null(TIME),
    "expires_at": TIME,
    **dict.fromkeys(["weight", "length", "rate", "rate_per_distance"], or_null(NUMBER)),
    "distance": or_null(NUMBER, "As stated, or else as the crow flies."),
    "empty_distance": or_null(WHOLE, "As the crow flies: from the origin asked for, the load before it, or home."),
    "reaction": or_null(TEXT, "saved or dismissed."),
    "terms": TEXT,
    "details": ATTRIBUTES,
}
CARDS, CHANGED = pages_of(object_of(**CARD)), object_of(id=TEXT, state=STATE)
PREFERENCES = object_of(equipment=TEXT, home=TEXT, radius=or_null(NUMBER), destinations=TEXT)
PROSPECT = object_of(carrier=TEXT, name=TEXT, email=TEXT, match=WHOLE, past_loads=WHOLE, reasons=list_of(TEXT))

WHOSE = [OpenApiParameter("carrier", description="The carrier's id. A carrier's own key needs none.")]
FILTERS = [
    OpenApiParameter("origin", description="A town, region or ZIP code."),
    OpenApiParameter("radius", float, description="Around the origin or, with none, around the carrier's home."),
    OpenApiParameter("destination"),
    OpenApiParameter("destination_radius", float),
    OpenApiParameter("equipment"),
    OpenApiParameter("max_weight", float),
    OpenApiParameter("pickup_from", OpenApiTypes.DATE),
    OpenApiParameter("pickup_until", OpenApiTypes.DATE),
    OpenApiParameter("min_match", float, description="The site's setting, unless given."),
]


def operation(summary: str, responses: Any, parameters: Any = (), request: Any = None) -> dict[str, Any]:
    return {"summary": summary, "responses": responses, "parameters": list(parameters), "request": request}


OPERATIONS = {
    "matches": {"get": operation("List a carrier's matches, best first", CARDS, WHOSE + FILTERS + PAGING)},
    "bookings": {
        "get": operation("List a carrier's bookings, latest first", CARDS, WHOSE + PAGING),
        "post": operation(
            "Book a load", answers(201, object_of(**CARD), "It is this carrier's."), WHOSE, BookingRequest
        ),
    },
    "returnloads": {
        "get": operation(
            "List loads to take on after one", pages_of(object_of(**CARD, heads_back=FLAG)), WHOSE + PAGING
        )
    },
    "reactions": {
        "get": operation("List the open loads that a carrier has saved or dismissed", CARDS, WHOSE + PAGING),
        "post": operation("Save or dismiss a load", answers(204, None, "Done."), WHOSE, ReactionRequest),
    },
    "preferences": {
        "get": operation("Read a carrier's preferences", answers(200, PREFERENCES, "As they stand."), WHOSE),
        "patch": operation(
            "Change a carrier's preferences", answers(200, PREFERENCES, "Changed."), WHOSE, PreferencesRequest
        ),
    },
    "releases": {"post": operation("Release a booking", answers(200, CHANGED, "Released."), request=ReleaseRequest)},
    "cancellations": {"post": operation("Cancel a load", answers(200, CHANGED, "Cancelled."), request=LoadRequest)},
    "onecancellation": {"delete": operation("Reinstate a cancelled load", answers(200, CHANGED, "Reinstated."))},
    "bestcarriers": {"get": operation("List the best carriers for an open load", pages_of(PROSPECT), PAGING)},
    "topmatches": {
        "get": operation(
            "List every carrier's best loads, as last refreshed",
            pages_of(object_of(carrier=TEXT, rank=WHOLE, id=TEXT, match=WHOLE)),
            PAGING,
        )
    },
    "invitations": {
        "post": operation(
            "Invite a carrier",
            answers(201, object_of(emailed=FLAG, link=or_null(TEXT, "To pass on, unless it was emailed.")), "Invited."),
            request=InvitationRequest,
        )
    },
}
