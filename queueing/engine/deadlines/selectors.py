"""Reading how a queue keeps time."""

from dataclasses import replace
from functools import lru_cache

from core import bulk
from queueing.engine.deadlines.models import Policies
from queueing.engine.schema import Schema
from queueing.engine.worktime.policies import Policy, PolicyData, Timekeeping

NO_POLICY = PolicyData(calendar=None, targets=[])


def timekeeping(schema: Schema) -> Timekeeping:
    """The same object until something changes. Every write asks, so it is quick."""
    if not schema.has_deadlines:
        return schema.plain_timekeeping
    for stored in bulk.look_up(Policies, "queue", [schema.job], ["token"]).rows():
        return _parsed(schema, stored.token)
    return schema.plain_timekeeping


def policies(schema: Schema) -> list[PolicyData]:
    stored = Policies.objects.filter(queue=schema.job).first()
    return stored.oldest_first if stored else [NO_POLICY]


def timekeeping_by(schema: Schema, stored: list[PolicyData]) -> Timekeeping:
    parsed = [Policy.from_data(policy) for policy in stored]
    return replace(schema.plain_timekeeping, policies=parsed)


@lru_cache(maxsize=8)
def _parsed(schema: Schema, token: str) -> Timekeeping:
    """The token only tells one copy from another."""
    return timekeeping_by(schema, policies(schema))
