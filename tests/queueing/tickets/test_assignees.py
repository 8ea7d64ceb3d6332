"""Tickets and leads have an assignee, which earlier versions stored as an attribute."""

import json
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone

from intake import attributes
from intake.kinds import kinds
from intake.models import Attribute
from queueing.engine.models import Rule, validate_link_pattern
from queueing.journeys.ml.history import EventHistory
from queueing.tickets import simulation
from queueing.tickets.models import Ticket, TicketSettings
from queueing.tickets.queue import tickets
from tests.helpers import all_facts, board_of, command, csv_rows, forget, hours, load_simulated, trained

LOG = "ticket_id,at,ASSIGNEE\nB,2026-06-01 09:00,Ana\nB,2026-06-02 09:00,007\n"


def ticket(assignee):
    return [{"id": "A", "opened_at": hours(-5), "ASSIGNEE": assignee, "team": "Desk"}]


def test_a_new_assignee_is_a_dated_change(load):
    load(ticket("Ana"), kind="tickets")
    load(ticket("Ben"), kind="tickets")
    assert (Ticket.objects.get().assignee, board_of(tickets).assignee["A"]) == ("Ana", "Ben")


def test_what_was_stored_as_an_attribute_moves_to_the_column(load, monkeypatch):
    with monkeypatch.context() as as_released:
        # The header then named no field.
        for kind in (kinds["tickets"], kinds["ticket_events"]):
            as_released.setattr(kind, "catalogued", ())
        as_released.setattr("intake.parsing.mapping.plain_name", lambda name: name)
        load(ticket("Ana"), "--afterwards=ASSIGNEE", kind="tickets")
        load(LOG, kind="ticket_events")
        load(ticket("Ben"), "--correct", kind="tickets")
    assert Ticket.objects.get(reference="A").attributes == {"ASSIGNEE": "Ben", "team": "Desk"}
    for source in apps.get_model("intake", "Source").objects.all():
        source.columns[source.columns.index("assignee")] = "unused"
        source.save()
    rule = Rule.objects.create(queue="tickets", name="Ben's", weight=500)
    rule.conditions.create(attribute="ASSIGNEE", value="Ben")

    migration = import_module("queueing.leads.migrations.0005_assignees_were_attributes")
    migration.convert(apps, SimpleNamespace(connection=connection))
    forget(tickets)
    assert [(row["assignee"], "ASSIGNEE" in row) for row in csv_rows(command("export", "tickets"))] == [
        ("Ben", False),
        ("007", False),
    ]
    assert board_of(tickets).priority["A"] >= 500
    assert Attribute.objects.get(name="assignee").known == "afterwards"
    history = EventHistory(all_facts(tickets), "opened_at")
    assert history.trail("assignee").at(history.last_steps()).tolist() == ["ben", "007"]
    command("undo_import", "last")
    assert Ticket.objects.get(reference="A").assignee == "Ana"
    assert load(LOG, kind="ticket_events") == "0 added, 0 changed, 2 unchanged."


def test_a_model_that_spelt_it_as_its_files_did_scores_the_same(db):
    load_simulated(tickets, simulation.day_of, days=100)
    events = tickets.schema.events
    events.filter(pk__in=list(events.values_list("pk", flat=True))[::2]).update(assignee="Ana")
    events.filter(kind=events.last().kind).update(assignee="Ben")
    attributes.say_when_known("tickets", "assignee", "start")
    version = trained(tickets)
    assert "assignee" in version.figures["used"]

    def scores():
        [scored] = tickets.score(all_facts(tickets), version.parameters, [now])
        return scored.columns.probability

    now = timezone.now().timestamp()
    before = scores()
    version.parameters = json.loads(json.dumps(version.parameters).replace("assignee", "Assignee"))
    version.save()
    assert not np.array_equal(scores(), before)
    import_module("queueing.leads.migrations.0005_assignees_were_attributes").convert_models(
        apps, "tickets", "Assignee"
    )
    version.refresh_from_db()
    assert np.array_equal(scores(), before)


def test_an_id_is_escaped_in_its_link():
    settings = TicketSettings(link_pattern="https://desk.example.com/t/{id}")
    assert settings.link_to("#7/a b") == "https://desk.example.com/t/%237%2Fa%20b"
    assert TicketSettings().link_to("7") == ""


@pytest.mark.parametrize(
    "pattern",
    ["javascript:alert({id})", "desk.example.com/{id}", "https://desk.example.com/", "https://{id}/", "http://[/{id}"],
)
def test_a_link_pattern_is_a_web_address_with_a_place_for_the_id(pattern):
    with pytest.raises(ValidationError):
        validate_link_pattern(pattern)
