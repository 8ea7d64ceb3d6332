import json
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from background.catalogue import silently
from core.refusal import Refusal
from queueing.engine import selectors
from queueing.engine.models import Rule
from queueing.engine.ranking.priority import in_order
from queueing.engine.reports import backtests, replay
from queueing.engine.reports.replay import ReplayDays
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.ml.judging.replays import ReplayPeriod
from scoring.registry.models import ModelVersion
from tests.helpers import act, board, command, csv_rows, history, load_events, load_orders, perform_waiting_runs, train

START = "2026-05-10T00:00+02:00"


@pytest.fixture
def past(db):
    load_orders(rows := history(3000, late_rate=0.15))
    command("configure", "orders", "notice_hours=6")
    return rows


def backtest(*options):
    return json.loads(command("backtest", "orders", f"--at={START}", "--days=25", "--effort=0.2", "--json", *options))


def add_rule(attribute, value, weight=10, **fields):
    Rule.objects.create(queue="orders", name="Own", weight=weight, **fields).conditions.create(
        attribute=attribute, value=value
    )


def test_the_count_equals_one_made_from_the_printed_rankings(past):
    found, start = backtest(), datetime.fromisoformat(START)
    assert not ModelVersion.objects.exists()
    train(start)
    moments = [f"--at={(start + timedelta(days=day, hours=9)).isoformat()}" for day in range(25)]
    ranked = pd.DataFrame(csv_rows(command("rank", "orders", *moments))).drop(columns="due_at").merge(past)
    ranked = ranked[pd.to_datetime(ranked.due_at) - pd.to_datetime(ranked["at"], utc=True) >= timedelta(hours=6)]
    turns = 0.2 * pd.to_datetime(past.placed_at).between(start, start + timedelta(days=25)).sum() / 25
    for name, order_by in {"priority": ranked["rank"].astype(int), "earliest_deadline": ranked.due_at}.items():
        acted = []
        for day, (_, rows) in enumerate(ranked.assign(by=order_by).sort_values("by").groupby("at"), start=1):
            acted += rows.id[~rows.id.isin(acted)].head(int(day * turns + 1e-9) - len(acted)).tolist()
        chosen = past[past.id.isin(acted)]
        assert found["caught"][name] == (chosen.completed_at > chosen.due_at).sum() > 0


def test_the_live_board_and_the_replay_give_the_same_order_for_the_same_moment(past, time_machine):
    add_rule("kind of job", "slow")
    morning = datetime.fromisoformat(START) + timedelta(hours=9)
    waiting = past[(pd.to_datetime(past.placed_at) < morning)].id.iloc[-3]
    load_events({"order_id": waiting, "at": morning.isoformat(), "kind": "declined", "kind of job": "slow"})
    result, days = backtests.backtest(orders, ReplayPeriod(datetime.fromisoformat(START), 3), 0.2, silently)
    first = (days.rows["day"] == 0).to_numpy()
    priority = backtests.priority(orders, days, orders.terms(selectors.rules(orders)), result["leaks"])[first]
    items = days.rows["item"].to_numpy()[first]
    replayed = items[in_order(priority, days.rows["tie_break"].to_numpy()[first], items)]

    time_machine.move_to(morning, tick=False)
    train(datetime.fromisoformat(START))
    live = board().query("left >= notice")
    assert len(live) > 20
    assert [Order.objects.get(pk=item).reference for item in replayed] == live.index.tolist()


def test_it_says_plainly_when_a_simple_rule_wins(past):
    Rule.objects.update(weight=-10)
    assert "That is clearly worse" in command("backtest", "orders", f"--at={START}", "--effort=0.2")


def test_a_rule_on_a_leaked_column_is_refused(db):
    rows = history()
    load_orders(rows.assign(delayed=(rows.completed_at > rows.due_at).astype(str)))
    add_rule("delayed", "true")
    with pytest.raises(Refusal, match="tests delayed, which is filled in afterwards"):
        backtest()


@pytest.mark.parametrize(
    ("at", "cause"), [("2030-01-01", "on record end before"), ("2020-01-01", "too little history")]
)
def test_a_period_with_nothing_in_it_is_refused(past, at, cause):
    with pytest.raises(Refusal, match=cause):
        backtest(f"--at={at}")


def test_the_page_replays_suggests_and_leaves_the_choice_to_the_admin(past, admin, client_of):
    client = client_of(admin)
    Rule.objects.exclude(signal="risk").update(weight=0)
    Rule.objects.filter(signal="risk").update(weight=-5)
    client.post("/orders/replay/", {"at": START[:10], "effort": 20})
    client.post("/orders/replay/suggest/")
    perform_waiting_runs()
    page = client.get("/orders/replay/")
    found, study = page.context["suggested"], page.context["suggestion"].study
    assert found["later"]["suggested"] > found["later"]["present"] == page.context["result"]["caught"]["priority"]
    assert selectors.rules(orders) == found["rules"]
    client.post("/orders/replay/adopt/", {"study": study.pk, "edition": page.context["edition"].pk})
    assert selectors.rules(orders) == found["suggested"]


def test_the_search_sees_nothing_of_the_later_days(past):
    def suggested():
        return backtests.suggest(orders, *backtests.backtest(orders, ReplayPeriod(start, 20), 0.2, silently), silently)

    start = datetime.fromisoformat(START)
    first, later = suggested(), past[pd.to_datetime(past.placed_at) > start]
    load_orders(later[["id"]].assign(completed_at=later.completed_at.sample(frac=1, random_state=0).to_numpy()))
    second = suggested()
    assert (first["suggested"], first["earlier"]) == (second["suggested"], second["earlier"])
    assert first["later"] != second["later"]


def test_each_item_counts_once_and_spare_effort_carries_over():
    rows = pd.DataFrame({"day": [0, 0, 1, 1, 2, 2, 3, 3], "item": [1, 2] * 4, "outcome": 1.0, "tie_break": 0.0})
    days = ReplayDays(rows, pd.DataFrame(index=rows.index), days=4, turns=0.5)
    assert days.caught_by_day(np.array([9.0, 1] * 4)).tolist() == [0, 1, 0, 1]
    assert ReplayDays.from_bytes(days.to_bytes()).rows.equals(rows)


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    random = np.random.default_rng(0)
    covered = [low <= 5 * 180 <= high for low, high in (replay.interval(random.poisson(5, 180)) for _ in range(200))]
    assert 0.88 <= np.mean(covered) <= 0.99


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=30))
def test_the_quick_sort_is_the_plain_one(rows):
    priority, tie_break = (np.array([row[part] for row in rows], dtype=float) for part in (0, 1))
    items = np.arange(len(rows))[::-1]
    assert in_order(priority, tie_break, items).tolist() == np.lexsort((items, tie_break, -priority)).tolist()


def test_a_rule_leaves_long_jobs_out_of_training(past):
    long_jobs = history(300, seed=5).assign(
        due_at=lambda rows: (pd.to_datetime(rows.placed_at) + timedelta(days=9)).astype(str)
    )
    load_orders(long_jobs)
    rule = Rule.objects.create(queue="orders", name="Long", weight=0, excludes=True)
    rule.conditions.create(attribute="lead time in hours", operator="at_least", value="100")
    figures = train().version.figures
    assert figures["excluded"] == (pd.to_datetime(long_jobs.due_at) < timezone.now() - timedelta(hours=1)).sum()
    assert figures["rows"] <= len(past)


def test_an_order_extended_after_it_was_late_is_not_caught(past):
    before, late = backtest(), past[past.completed_at > past.due_at]
    missed = pd.to_datetime(late.due_at)
    load_orders(
        pd.DataFrame({"order_id": late.id, "at": missed, "due_at": missed + timedelta(hours=30)}), "order_events"
    )
    assert backtest()["catchable"] == before["catchable"]


def test_closing_an_order_long_after_the_last_export_leaves_the_replay_as_it_was(load, editor):
    rows = history(until=-200 * 24)
    load(rows.assign(completed_at=rows.completed_at.mask(rows.index == 5)))
    before = json.loads(command("backtest", "orders", "--json"))
    act(editor, "close", "H0-5")
    after = json.loads(command("backtest", "orders", "--json"))
    assert (after["days"], after["per_day"]) == (before["days"], before["per_day"])


def test_a_few_days_give_no_verdict(past):
    assert backtest("--days=2")["verdict"].endswith("too few days to tell.")
