"""What the matching endpoints take and give."""

from datetime import date
from math import isnan

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from intake import limits
from recommender.models import LARGEST, LoadState, Reaction

CARRIER = OpenApiParameter(
    "carrier",
    description="The carrier's id. A carrier's own key needs none.",
)
FILTERS = [
    OpenApiParameter("origin", description="A town, region or ZIP code."),
    OpenApiParameter(
        "radius",
        float,
        description="Around the origin or, with none, around the carrier's home.",
    ),
    OpenApiParameter("destination"),
    OpenApiParameter("destination_radius", float),
    OpenApiParameter("equipment"),
    OpenApiParameter("max_weight", float),
    OpenApiParameter("pickup_from", date),
    OpenApiParameter("pickup_until", date),
    OpenApiParameter("min_match", float, description="The site's setting, unless given."),
]


class LoadRequestSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="The load's.")


class BookingRequestSerializer(LoadRequestSerializer):
    terms = serializers.CharField(
        required=False,
        help_text="From the load as you saw it. If they differ now, it is not booked.",
    )


class ReleaseRequestSerializer(LoadRequestSerializer):
    carrier = serializers.CharField(
        required=False,
        help_text="If given, no other carrier's booking is released.",
    )


class ReactionRequestSerializer(LoadRequestSerializer):
    reaction = serializers.ChoiceField(
        Reaction.Kind.values,
        allow_null=True,
        help_text="Null takes either back.",
    )


class InvitationRequestSerializer(serializers.Serializer):
    carrier = serializers.CharField()


class PreferencesSerializer(serializers.Serializer):
    equipment = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=limits.NAME_LENGTH,
    )
    home = serializers.CharField(required=False, allow_blank=True, max_length=limits.NAME_LENGTH)
    radius = serializers.FloatField(required=False, allow_null=True, min_value=0, max_value=LARGEST)
    destinations = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=limits.NAME_LENGTH,
    )

    def validate_radius(self, radius: float | None) -> float | None:
        if radius is not None and isnan(radius):
            raise serializers.ValidationError("A valid number is required.")
        return radius


class LoadStateSerializer(serializers.Serializer):
    id = serializers.CharField()
    state = serializers.ChoiceField(LoadState.values)


class LoadSerializer(LoadStateSerializer):
    match = serializers.IntegerField(
        allow_null=True,
        help_text="A percentage. Null once the load is no longer on offer.",
    )
    reasons = serializers.ListField(child=serializers.CharField())
    origin = serializers.CharField()
    destination = serializers.CharField()
    equipment = serializers.CharField(allow_null=True)
    mode = serializers.CharField(allow_null=True)
    shipper = serializers.CharField(allow_null=True)
    pickup_at = serializers.DateTimeField(allow_null=True)
    expires_at = serializers.DateTimeField()
    weight = serializers.FloatField(allow_null=True)
    length = serializers.FloatField(allow_null=True)
    rate = serializers.FloatField(allow_null=True)
    rate_per_distance = serializers.FloatField(allow_null=True)
    distance = serializers.FloatField(
        allow_null=True,
        help_text="As stated, or else as the crow flies.",
    )
    empty_distance = serializers.IntegerField(
        allow_null=True,
        help_text="As the crow flies: from the origin asked for, the load before it, or home.",
    )
    reaction = serializers.CharField(allow_null=True, help_text="saved or dismissed.")
    terms = serializers.CharField()
    details = serializers.DictField(child=serializers.CharField())


class BookedLoadSerializer(LoadSerializer):
    """A key that may not read gets only the id and the state."""

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for name, field in fields.items():
            field.required = name in ("id", "state")
        return fields


class ReturnLoadSerializer(LoadSerializer):
    heads_back = serializers.BooleanField()


class ProspectSerializer(serializers.Serializer):
    carrier = serializers.CharField()
    name = serializers.CharField()
    email = serializers.CharField()
    match = serializers.IntegerField()
    past_loads = serializers.IntegerField()
    reasons = serializers.ListField(child=serializers.CharField())


class TopMatchSerializer(serializers.Serializer):
    carrier = serializers.CharField()
    rank = serializers.IntegerField()
    id = serializers.CharField()
    match = serializers.IntegerField()


class InvitationSerializer(serializers.Serializer):
    emailed = serializers.BooleanField()
    link = serializers.CharField(allow_null=True, help_text="To pass on, unless it was emailed.")
