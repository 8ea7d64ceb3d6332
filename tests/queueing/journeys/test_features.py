import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from django.utils import timezone

from core.columns import Columns
from core.units import DAY
from queueing import engine
from queueing.journeys.ml import snapshots
from queueing.journeys.ml.features import Inputs, features
from queueing.journeys.ml.history import EventHistory
from queueing.tickets.queue import tickets
from tests.helpers import load_orders

INPUTS = Inputs("UTC", [], [], ["severity", "team"], ["severity", "team"], ["severity"], [], ["chased"])


def moment(text):
    return timezone.make_aware(datetime.fromisoformat(f"2025-08-{text}")).timestamp()


def event_history():
    return EventHistory(tickets.facts_since(0), "opened_at")


def table_at(rows, at):
    return Columns(np.arange(len(rows)), features(event_history(), rows, at, INPUTS)).frame


@pytest.fixture
def august(db):
    load_orders(
        [{"id": "A", "opened_at": "2025-08-01 09:00", "escalated_at": "2025-08-08 09:00", "severity": "4"}], "tickets"
    )
    changes = [("02", {"team": "Desk"}), ("03", {"kind": "Chased"}), ("06", {"severity": "1", "team": "Engineering"})]
    load_orders([{"ticket_id": "A", "at": f"2025-08-{day} 09:00"} | own for day, own in changes], "ticket_events")


def test_a_ticket_is_learned_as_it_stood_a_week_ahead(august):
    facts, question = event_history().facts, tickets.question()
    taken = tickets.snapshots(facts, moment("31 00:00"), question)
    table = table_at(taken.rows, taken.at)
    assert table["attribute/severity"].tolist() == ["4"] * 5 + ["1"] * 2
    assert tickets.labels(facts.items.frame.take(taken.rows), taken.at, question).all()


def test_changes_their_direction_silence_and_kinds_are_counted_up_to_the_moment(august):
    at = np.array([moment("05 09:00"), moment("07 09:00")])
    table = table_at(np.zeros(2, int), at)
    counts = np.expm1(table[["changes/severity", "changes/team", "event/chased", "silence/log hours"]]).round()
    assert (counts.to_numpy().tolist(), table["direction/severity"].tolist()) == (
        [[0, 0, 1, 48], [1, 1, 1, 24]],
        [0, -1],
    )


def test_a_value_that_arrived_in_its_final_state_is_recognised(db):
    load_orders([{"id": n, "opened_at": "2025-08-01", "severity": "1", "team": "Desk"} for n in range(12)], "tickets")
    changes = [
        {"at": "2025-08-02", "severity": "4", "team": "Desk"},
        {"at": "2025-08-06", "severity": "1", "team": "Other"},
    ]
    load_orders([{"ticket_id": n} | own for n in range(12) for own in changes], "ticket_events")
    assert [event_history().arrives_final(name) for name in ("severity", "team")] == [True, False]


def test_snapshots_stand_for_the_time_that_items_were_open():
    random = np.random.default_rng(0)
    days = random.exponential(10, 20_000)
    taken = snapshots.daily(np.zeros(len(days)), days * DAY, random.random(len(days)))
    assert taken.weight.sum() == pytest.approx(days.sum(), rel=0.01)
    assert (taken.at < days[taken.rows] * DAY).all()


def test_the_engine_names_no_queue():
    code = [path.read_text() for path in Path(engine.__file__).parent.rglob("*.py")]
    assert len(code) > 20
    assert not [found for text in code for found in re.findall(r"""["'](?:order|ticket|lead)s?["']""", text)]
