"""The API against its own description. SCHEMATHESIS_EXAMPLES asks for a longer search."""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from accounts.api_keys import KeyRate
from accounts.jobs import job_titles
from accounts.models import Ability, ApiKey
from tests.helpers import hours, load_orders

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", "5"))


@pytest.fixture
def schema(six_orders, monkeypatch):
    times = {name: hours(-1) for name in ("opened_at", "created_at", "posted_at")}
    for kind in ("tickets", "leads", "assignees", "carriers", "shipments", "items"):
        load_orders([{"id": "A", "origin": "Reno, NV", "destination": "Boise, ID"} | times], kind)
    monkeypatch.setattr(KeyRate, "rate", None)
    monkeypatch.setattr(KeyRate, "get_rate", lambda self: None)
    # As Django's own test client does, since the test's transaction must stay open.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema/", get_wsgi_application())
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_made_without_a_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema'}")
    assert "/api/v1/matching/bookings/" in (tmp_path / "schema").read_text()


@pytest.mark.parametrize("job", job_titles)
def test_no_input_gives_a_server_error_and_answers_are_as_described(job, schema, admin):
    _, key = ApiKey.objects.create_key(name="Fuzz", owner=admin, abilities=Ability.values, jobs=[job])
    operations = [result.ok() for result in schema.include(tag=job).get_all_operations()]
    statuses = set()
    for operation in operations:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode), st.booleans())
        def call(case, about_what_exists):
            if about_what_exists:
                aim_at_what_exists(case)
            response = case.call(headers={"Authorization": f"Bearer {key}"})
            case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])
            statuses.add(response.status_code)

        call()
    assert 200 in statuses


def aim_at_what_exists(case):
    """Random ids would be turned away at the door."""
    if "carrier" in [parameter.name for parameter in case.operation.query]:
        case.query["carrier"] = "A"
    for values in (case.path_parameters, *(case.body if isinstance(case.body, list) else [case.body])):
        if isinstance(values, dict):
            values.update({name: "A" for name, own in values.items() if name.endswith("id") and isinstance(own, str)})
