import json
import time

import numpy as np
import pandas as pd
import pytest

from queueing.orders.ml import timing
from queueing.orders.ml.model import LateModel
from queueing.orders.queue import orders
from tests.helpers import (
    act,
    all_facts,
    board,
    command,
    history,
    key,
    load_orders,
    train,
)
from tests.queueing.engine.deadlines.conftest import OFFICE, ORDERS


def test_an_order_that_fits_a_target_only_later_is_scored_by_that_and_no_later_one(load):
    load("id,hours,attribute,value\ncritical,4,Priority,Critical\nlow,40,Priority,Low", kind="targets")
    load(ORDERS + "A,2026-06-08 09:00,,\nB,2026-06-08 09:00,,\nC,2026-06-08 09:00,Critical,")
    events = "A,2026-06-08 09:30,\nA,2026-06-08 10:00,Low\nA,2026-06-09 10:00,Critical\nB,2026-06-08 10:00,None"
    load("order_id,at,Priority\n" + events + "\nC,2026-06-08 10:00,Low", kind="order_events")
    lead_time = timing.as_placed(all_facts(orders), in_working_time=True).lead_time
    np.testing.assert_array_equal(lead_time / 3600, [40, np.nan, 4])


def without_deadlines():
    rows = history(1500, late_rate=0.3).drop(columns="due_at")
    return rows.assign(Priority=np.where(np.arange(len(rows)) % 3, "Low", "Critical"))


def test_the_model_and_the_replay_go_by_working_time(office, load, api):
    load_orders(without_deadlines())
    version = train().version
    assert version.parameters["plan"]["in_working_time"]
    assert version.figures["held_out"]["auc"] > 0.6

    written = api.post("/api/v1/orders/", {"id": "A", "placed_at": "2026-06-10 10:00", "Priority": "Critical"}).json()
    facts = all_facts(orders)
    [scores] = orders.score(facts, version.parameters, [time.time()])
    assert written["probability"] == pytest.approx(scores.of(np.array([key("A")]), "probability")[0])

    replay = json.loads(command("backtest", "orders", "--at=2026-05-18T00:00", "--days=14", "--json"))
    # Monday 25 May is a bank holiday.
    assert [day[8:] for day in replay["dates"]] == ["18", "19", "20", "21", "22", "26", "27", "28", "29"]


def test_the_model_can_see_that_a_deadline_follows_a_holiday(office):
    random = np.random.default_rng(0)
    placed = pd.Series(pd.date_range("2025-04-01 09:00", "2026-06-01 09:00", freq="B").repeat(6))
    due = placed + pd.offsets.BDay(1)
    holidays = pd.to_datetime(["2025-04-21", "2025-05-05", "2025-05-26", "2025-08-25", "2025-12-26", "2026-01-01"])
    holidays = holidays.append(pd.to_datetime(["2026-04-06", "2026-05-04", "2026-05-25"]))
    follows_one = due.map(lambda day: any(0 <= (day - holiday).days < 5 for holiday in holidays))
    is_late = random.random(len(due)) < np.where(follows_one, 0.7, 0.1)
    completed = due + pd.to_timedelta(np.where(is_late, 1, -0.5), unit="h")
    load_orders(pd.DataFrame({"id": range(len(due)), "placed_at": placed, "due_at": due, "completed_at": completed}))
    model = LateModel.from_json(train().version.parameters)
    facts = all_facts(orders)
    scores = model.score_among(facts, np.ones(len(facts), bool))
    assert scores.columns.probability[follows_one].mean() > 2 * scores.columns.probability[~follows_one].mean()
    [factors] = scores.explain(facts.keys[follows_one][-1:])
    assert factors[0][0] == "Due just after a holiday"


def test_later_holds_and_priorities_do_not_change_an_earlier_ranking(office, load):
    rows = without_deadlines()
    load_orders(rows)
    train()
    at = "2026-06-03T12:00+02:00"
    before = command("rank", "orders", f"--at={at}")
    names = rows["id"][(rows["placed_at"] < "2026-06-03") & (rows["completed_at"] > "2026-06-03T12")]
    assert len(names) > 10
    later = {"at": "2026-06-03T12:30+02:00", "kind": "held", "Priority": "Low"}
    load_orders([{"order_id": name} | later for name in names], kind="order_events")
    assert command("rank", "orders", f"--at={at}") == before


def test_a_model_from_before_the_calendar_scores_as_it_did(load):
    load_orders(history())
    train()
    before = board().probability.sort_index()
    load(OFFICE, kind="calendars")
    command("configure", "orders", "calendar=office")
    assert orders.rescore() == 0
    pd.testing.assert_series_equal(board().probability.sort_index(), before)


def test_an_order_gets_its_first_score_with_its_first_deadline(load, api, editor):
    load_orders(history())
    train()
    for name in "ABC":
        assert api.post("/api/v1/orders/", {"id": name, "placed_at": "2026-06-10 10:00"}).json()["probability"] is None
    assert not orders.has_stale_scores()
    assert api.post("/api/v1/orders/", {"id": "A", "due_at": "2026-06-12"}).json()["probability"] > 0
    act(editor, "extend", "B", hours=48)
    assert board().probability["B"] > 0
    load("id,hours\nall,48", kind="targets")
    assert board().probability["C"] > 0
