"""An order that a program sends is scored on the features that training would give it."""

from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from core.units import DAY
from queueing.engine.actions import acting
from queueing.orders.kept_history import KeptHistory
from queueing.orders.ml import history as order_history
from queueing.orders.ml.features import Inputs, features
from queueing.orders.ml.model import LateModel
from queueing.orders.models import Order
from queueing.orders.queue import orders
from queueing.orders.scorer import LateScorer
from scoring.registry.selectors import published
from scoring.registry.services import publish
from tests.helpers import act, all_facts, finish, forget, history, hours, load_orders, order, train

pytestmark = pytest.mark.django_db
SLOW = {"kind of job": "slow"}
INPUTS = Inputs("Europe/Berlin", ["words"], [], ["kind of job"], [["kind of job"], ["kind of job", "words"]])


def score_from_the_whole_history(name):
    facts = all_facts(orders)
    scores = LateModel.from_json(published(orders).parameters).score_among(facts, facts.items.reference == name)
    return scores.columns.probability[0]


@pytest.fixture
def send(api, django_capture_on_commit_callbacks):
    def send_and_commit(row):
        with django_capture_on_commit_callbacks(execute=True):
            return api.post("/api/v1/orders/", row).json()

    return send_and_commit


@pytest.mark.parametrize("most_appended", [300, 5])
def test_appended_totals_give_the_features_that_sorting_everything_gives(monkeypatch, most_appended):
    monkeypatch.setattr(order_history, "MOST_APPENDED", most_appended)
    past = history(400, days=60)
    load_orders(past[:380].assign(completed_at=past["completed_at"].where(past.index % 9 > 0)))
    kept = INPUTS.history_in(all_facts(orders))
    finished_since = past[::45][["id", "completed_at"]].to_dict("records")
    cancelled = {"id": "H0-379", "cancelled_at": past["accepted_at"][379]}
    closed = {"id": "H0-378", "unknown_at": past["accepted_at"][378]}
    for row in [*past[380:].to_dict("records"), *finished_since, cancelled, closed, order("new", **SLOW)]:
        load_orders([row])
        facts = all_facts(orders)
        kept = kept.with_changes(facts.only(facts.items.reference == row["id"]))
        appended, afresh = (
            features(INPUTS.orders_in(facts), facts.attributes, totals, INPUTS).frame
            for totals in (kept, INPUTS.history_in(facts))
        )
        pd.testing.assert_frame_equal(appended, afresh, rtol=1e-9, atol=1e-9)


def test_weeks_with_many_unknown_outcomes_stay_out_of_the_appended_totals(editor, time_machine):
    def assert_as_afresh(kept, names):
        facts = all_facts(orders)
        kept = kept.with_changes(facts.only(np.isin(facts.items.reference, names)))
        now = np.array([timezone.now().timestamp()])
        counts = [totals.window("lateness", np.array(0), now, 30 * DAY) for totals in (kept, INPUTS.history_in(facts))]
        assert np.allclose(*counts)
        return kept

    unknown, known = [f"U{n}" for n in range(30)], [f"K{n}" for n in range(5)]
    load_orders(history(200, days=60))
    load_orders(order(name, placed=-20, due=1) for name in unknown + known)
    closings = act(editor, "close", *unknown)
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    kept = INPUTS.history_in(all_facts(orders))

    finish(*known)
    load_orders([order("backdated", placed=-20, due=-0.5)])
    kept = assert_as_afresh(kept, [*known, "backdated"])
    acting.undo(orders, editor, [closing.action.pk for closing in closings])
    assert_as_afresh(kept, unknown)


@pytest.mark.parametrize("placed", [-1, -24 * 20, -24 * 200])
def test_a_new_order_gets_the_score_that_the_whole_history_gives(send, editor, placed):
    past = history(3000, days=500)
    # Finished long ago, but judged only lately.
    past.loc[::5, "due_at"] = (pd.to_datetime(past["due_at"][::5]) + pd.Timedelta(days=150)).map(pd.Timestamp.isoformat)
    load_orders(past)
    train()
    forget(orders)
    for name in "ABC":
        answer = send(order(name, placed=placed, due=40, **SLOW))
        assert answer["probability"] == pytest.approx(score_from_the_whole_history(name), rel=1e-9)
        act(editor, "cancel", name)
        send(order(f"late {name}", placed=placed - 90, due=placed - 30, completed=placed - 2, **SLOW))


@pytest.mark.parametrize(("time_zone", "times_read"), [("UTC", 0), ("Asia/Tokyo", 1)])
def test_a_new_version_keeps_the_history_only_if_it_reads_it_alike(send, admin, settings, time_zone, times_read):
    settings.TIME_ZONE = "UTC"
    load_orders(history(1500))
    train()
    send(order("A", due=40, **SLOW))
    settings.TIME_ZONE = time_zone
    with patch.object(KeptHistory, "_read", autospec=True, side_effect=KeptHistory._read) as read:
        version = train(timezone.now() - timedelta(days=1)).version
        publish(version, admin)
        answer = send(order("B", due=40, **SLOW))
    assert (version.number, min(read.call_count, 1)) == (2, times_read)
    assert answer["probability"] == pytest.approx(score_from_the_whole_history("B"), rel=1e-9)


def test_a_write_that_is_rolled_back_leaves_no_trace_in_the_totals(send, monkeypatch):
    load_orders(history())
    train()
    send(order("first", **SLOW))
    with monkeypatch.context() as broken:
        broken.setattr("queueing.engine.live.flags.note", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            send(order("lost", placed=-2, **SLOW))
    assert send(order("next", **SLOW))["probability"] == pytest.approx(score_from_the_whole_history("next"), rel=1e-9)


def test_an_order_is_stored_even_if_its_model_fails(send, monkeypatch):
    load_orders(history())
    train()
    with monkeypatch.context() as broken:
        broken.setattr(LateScorer, "score_written", lambda *_: 1 / 0)
        answer = send(order("new", **SLOW))
    assert (answer["probability"], answer["tab"]) == (None, "open")
    assert orders.has_stale_scores()
    orders.rescore(only_stale=True)
    assert np.isclose(Order.objects.get(reference="new").probability, score_from_the_whole_history("new"))


def test_an_order_from_a_clock_that_is_ahead_is_scored_at_once_and_again_in_time(send, time_machine):
    load_orders(history())
    train()
    answer = send(order("early", due=0.5) | {"placed_at": hours(0.01)})
    assert (answer["tab"], 0 < answer["probability"] < 1) == ("open", True)
    assert not orders.has_stale_scores()
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    assert (orders.rescore(only_stale=True), orders.has_stale_scores()) == (1, False)
