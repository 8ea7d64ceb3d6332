"""A file and a request with the same cells store the same thing, for every kind and over any run of changes."""

from datetime import timedelta

import pandas as pd
import pytest
from django.apps import apps
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from core.refusal import Refusal
from intake.kinds import Type, kinds
from queueing.engine.queue import queues
from recommender.models import Match, Refresh
from tests.helpers import forget

APPS_WITH_RECORDS = ["engine", "orders", "tickets", "leads", "recommender", "triage"]
BOOKKEEPING = {"id", "revision", "given", "source", "fingerprint", "token"}
# With no model, a program gets a decision at once, while a file's items wait for the first training.
DECISION = {"decision", "decided_at", "concern"}
IDS = ["A", "B", "C"]
TEXTS = {
    "outcome": ["good", "FAIL"],
    "outcome_source": ["check", "return"],
    "origin": ["Reno, NV", "Boise, ID"],
    "destination": ["Tulsa, OK", "Boise, ID"],
    "destinations": ["Tulsa, OK; Boise, ID"],
    "home": ["Reno, NV"],
    "kind": ["note", "declined", "reopened"],
    "zone": ["Europe/London"],
    "hours": ["Mon-Fri 08:00-18:00", "Sat"],
    "holidays": ["GB-ENG, 2026-12-24"],
    "queue": ["orders", "Tickets"],
}
ATTRIBUTES = {"colour": ["red", "Red", "blue"], "Weight Class": ["3", "3.0", "12.5"], "seen on": ["2026-05-04"]}


def times(days_ago):
    """Not at midnight, which a file reads by the habit of its other rows."""
    moments = [timezone.localtime() - timedelta(days=days, minutes=7) for days in days_ago]
    spellings = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d"]
    return [moment.strftime(spelling) for moment in moments for spelling in spellings]


def cells_for(column):
    values = {
        Type.TEXT: TEXTS.get(column.name, ["Ann", "ann", "Bo"]),
        Type.NUMBER: ["1", "2.5", "40"],
        Type.FLAG: ["yes", "0"],
        Type.CLOCK: ["09:00", "5:30 PM", "2026-07-01"],
        Type.TIME: times([9, 8] if column.required else [10, 5, 2]),
        Type.DEADLINE: times([1, -3]),
    }[column.type]
    if column.name == "at":
        values = [time for time in times([1]) if ":" in time]
    return st.sampled_from(values if column.required else [*values, *[""] * len(values)])


@st.composite
def deliveries(draw, kind):
    """Rows that share their columns, as a file's do."""
    identity, *others = kind.columns
    optional = draw(st.sets(st.sampled_from([column.name for column in others])))
    cells = {column.name: cells_for(column) for column in others if column.required or column.name in optional}
    for name in sorted(draw(st.sets(st.sampled_from(list(ATTRIBUTES))))):
        cells[name] = st.sampled_from([*ATTRIBUTES[name], ""])
    ids = draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=3, unique=True))
    return [{identity.name: name} | draw(st.fixed_dictionaries(cells)) for name in ids]


def everything_stored():
    stored = {}
    for label in APPS_WITH_RECORDS:
        for model in apps.get_app_config(label).get_models():
            if not model._meta.proxy and model not in (Match, Refresh):
                fields = [field for field in model._meta.concrete_fields if field.name not in BOOKKEEPING | DECISION]
                rows = [{field.name: str(getattr(row, field.name)) for field in fields} for row in model.objects.all()]
                stored[model.__name__] = sorted(rows, key=str)
    return stored


def outcome_of(store, run):
    with transaction.atomic():
        accepted = [store(rows) for rows in run]
        stored = everything_stored()
        transaction.set_rollback(True)
    # SQLite gives the keys of rows that were rolled back to others.
    for queue in queues().values():
        forget(queue)
    return stored | {"accepted": accepted}


@pytest.mark.parametrize("name", sorted(kinds))
@settings(suppress_health_check=list(HealthCheck), max_examples=12, phases=[Phase.generate])
@given(data=st.data())
def test_a_file_and_a_request_store_the_same(load, api, time_machine, name, data):
    def as_a_file(rows):
        try:
            load(pd.DataFrame(rows), "--lists=everything", f"--taken-at={timezone.now().isoformat()}", kind=name)
        except Refusal:
            return False
        return True

    def as_a_request(rows):
        return api.post(f"/api/v1/{name}/", rows).status_code < 400

    time_machine.move_to(timezone.now().replace(microsecond=0), tick=False)
    if name == "order_events":
        api.post("/api/v1/orders/", [{"id": id_, "placed_at": times([9])[0], "due_at": times([-1])[0]} for id_ in IDS])
    run = data.draw(st.lists(deliveries(kinds[name]), min_size=2, max_size=3))
    if kinds[name].rows_are_dated:
        # A later export may fill in an event that is stored already, which a request never does.
        run = [[row | {"at": row["at"].replace(":53:00", f":53:0{n}")} for row in rows] for n, rows in enumerate(run)]
    by_request, by_file = outcome_of(as_a_request, run), outcome_of(as_a_file, run)
    for table in by_file:
        assert by_request[table] == by_file[table], table
