"""What the queues' endpoints take and give."""

from django.utils.module_loading import import_string
from rest_framework import serializers

from intake.api.serializers import attributes_field, column_fields
from queueing.engine.actions import acting
from queueing.engine.api import listing
from queueing.engine.board.forms import MOST_DAYS, MOST_HOURS
from queueing.engine.queue import Queue


class PlaceSerializer(serializers.Serializer):
    probability = serializers.FloatField(
        allow_null=True, help_text="Null when there is no model, or while a trial holds it out."
    )
    priority = serializers.FloatField(allow_null=True, help_text="Null once it has left the board.")
    tab = serializers.CharField(allow_null=True)
    rank = serializers.IntegerField(allow_null=True, help_text="Within its tab.")
    reasons = serializers.ListField(child=serializers.CharField(), required=False)


class TimedPlaceSerializer(PlaceSerializer):
    deadline_at = serializers.DateTimeField(
        allow_null=True,
        help_text="The deadline in force while it is on the board: its own, or its target's.",
    )
    hours_left = serializers.FloatField(allow_null=True, help_text="In working hours.")


class PlaceWithRiskNowSerializer(TimedPlaceSerializer):
    risk_now = serializers.FloatField(
        allow_null=True,
        help_text="The chance that it misses its deadline. `probability` is that at placement.",
    )


class PlaceWithValueSerializer(PlaceSerializer):
    expected_value = serializers.FloatField(
        allow_null=True,
        help_text="Its probability times its value. Null if it lacks either.",
    )


class MoveRequestSerializer(serializers.Serializer):
    id = serializers.CharField(
        help_text="The item to move. Give one of the other three to say where.",
    )
    above = serializers.CharField(required=False, help_text="Another item's id.")
    below = serializers.CharField(required=False, help_text="Another item's id.")
    rank = serializers.IntegerField(required=False, min_value=1)

    def validate(self, given: dict[str, str | int]) -> dict[str, str | int]:
        if len(given.keys() - {"id"}) != 1:
            raise serializers.ValidationError("Give exactly one of above, below and rank.")
        return given


class MoveSerializer(serializers.Serializer):
    move = serializers.IntegerField()
    id = serializers.CharField()
    side = serializers.CharField()
    neighbour = serializers.CharField()
    from_rank = serializers.IntegerField()
    to_rank = serializers.IntegerField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    ends_at = serializers.DateTimeField()


class ActionRequestSerializer(serializers.Serializer):
    action = serializers.CharField()
    ids = serializers.ListField(
        child=serializers.CharField(),
        min_length=1,
        max_length=acting.MOST_AT_ONCE,
    )
    text = serializers.CharField(required=False, help_text="For a note, a hold or an assignment.")
    to = serializers.CharField(required=False, help_text="For a handover, a colleague's username.")
    until = serializers.DateTimeField(
        required=False,
        help_text="For a snooze, extension or callback. Or give hours or days.",
    )
    hours = serializers.FloatField(
        required=False,
        min_value=0.01,
        max_value=MOST_HOURS,
        help_text="Those of an extension are working hours.",
    )
    days = serializers.FloatField(required=False, min_value=0.01, max_value=MOST_DAYS)


class ActionResultSerializer(serializers.Serializer):
    id = serializers.CharField()
    change = serializers.IntegerField(allow_null=True)
    refusal = serializers.CharField(allow_null=True)
    warning = serializers.CharField(allow_null=True, help_text="Such as that a colleague is on it.")


class ActionResultsSerializer(serializers.Serializer):
    results = ActionResultSerializer(many=True)


class ChangeSerializer(serializers.Serializer):
    change = serializers.IntegerField()
    at = serializers.DateTimeField()
    id = serializers.CharField()
    action = serializers.CharField()
    column = serializers.CharField()
    value = serializers.CharField()
    previous = serializers.CharField()
    by = serializers.CharField()
    undoes = serializers.IntegerField(allow_null=True)
    colleague = serializers.CharField(
        help_text="Whom it was handed or assigned to, or taken over from."
    )


def entry_serializer(queue: Queue) -> type[serializers.Serializer]:
    """One row of the ranked queue."""
    fields = {"id": serializers.CharField(), "attributes": attributes_field()}
    fields |= column_fields(queue.schema.changing)
    place = import_string(listing.serializer_of_places(queue.schema))
    return type(f"{queue.name.title()}Entry", (place,), fields)
