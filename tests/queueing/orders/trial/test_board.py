import re
from datetime import timedelta

import numpy as np
import pytest
import time_machine
from django.core import signing
from django.utils import timezone

from background.models import Message
from queueing.engine import alerts, selectors
from queueing.engine.board.forms import SEEN_SALT
from queueing.engine.live import owner
from queueing.engine.models import Alert
from queueing.engine.ranking.interleaving import in_shared_order
from queueing.engine.rules import what_if
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import act, board, command, csv_rows, finish, forget, history, key, load_orders, move, order, train


def some_orders(numbers):
    random = np.random.default_rng(numbers[0])
    for number in numbers:
        kind = {"kind of job": random.choice(["slow", "quick"])}
        yield order(f"N{number}", placed=-random.uniform(1, 40), due=random.uniform(1, 40), **kind)


@pytest.fixture
def held_out(trial):
    """Thirty scored orders, with the clock stopped. These are held out, from the top."""
    with time_machine.travel(timezone.now(), tick=False):
        load_orders(history(until=-100))
        load_orders(some_orders(range(30)))
        train()
        orders.rescore()
        yield list(board().query("in_holdout").index)


def test_held_out_orders_stand_where_their_deadlines_put_them(held_out):
    shown = board()
    by_deadline = shown["left"].rank()
    assert len(held_out) > 5
    assert shown["rank"][held_out].tolist() == by_deadline[held_out].tolist()
    assert shown["rank"].tolist() != by_deadline.tolist()
    assert shown["priority"].is_monotonic_decreasing
    assert shown["risk_now"][held_out].between(0, 1).all()


@pytest.mark.parametrize("deadlines", [3, 1000])
@pytest.mark.parametrize("priorities", [2, 1000])
def test_each_group_has_its_share_of_the_top_however_much_ties(deadlines, priorities):
    random = np.random.default_rng(0)
    tops = []
    for _ in range(2000):
        in_holdout = random.random(60) < 0.2
        priority = random.integers(priorities, size=60).astype(float)
        left = random.integers(deadlines, size=60).astype(float)
        ranked = in_shared_order(priority, left, np.arange(60), in_holdout, np.zeros(60, dtype=bool))
        tops.append(in_holdout[ranked[:10]])
    assert np.mean(tops, axis=0) == pytest.approx(0.2, abs=0.035)


def test_nothing_that_staff_or_programs_see_depends_on_a_held_out_risk(held_out, editor, client_of, api):
    client = client_of(editor)
    finished, snoozed, looked_at, *_ = held_out
    finish(finished)
    act(editor, "snooze", snoozed, hours=1)

    def everything_seen(probability):
        Order.objects.filter(reference__in=held_out).update(
            probability=probability, factors=[["Its kind", probability], ["Everything else", 0]]
        )
        forget(orders)
        pages = ["", "?view=risky", "?tab=snoozed", f"?item={key(looked_at)}", f"?item={key(snoozed)}"]
        seen = [re.sub(r'"[\w]{64}"', "", client.get(f"/orders/{page}").text) for page in pages]
        seen.append(csv_rows(client.get("/orders/?format=csv")))
        for address in ("queues/orders/", f"orders/{looked_at}/", f"orders/{finished}/"):
            answer = api.get(f"/api/v1/{address}")
            assert answer.status_code == 200
            seen.append(answer.json())
        return seen

    assert everything_seen(0.001) == everything_seen(0.999)


def test_a_held_out_order_says_why_it_has_no_risk(held_out, editor, client_of, api):
    page = client_of(editor).get(f"/orders/?item={key(held_out[0])}")
    on_rows, in_details = page.text.split('id="detail"')
    assert (on_rows.count(">Held out<"), in_details.count(">Held out<")) == (len(held_out), 1)
    assert "Held out for the trial" in page.text
    seen = signing.loads(page.context["board"].sheet.seen, salt=SEEN_SALT)["rows"]
    assert [row["reference"] for row in seen if row["probability"] is None] == held_out

    rows = csv_rows(command("rank", "orders"))
    assert [row["id"] for row in rows if not (row["probability"] or row["risk_now"])] == held_out
    assert [row["id"] for row in rows if row["reasons"] == "Ranked by deadline, for the trial"] == held_out

    answers = [api.post("/api/v1/orders/", new).json() for new in some_orders(range(30, 45))]
    assert (
        {answer["id"] for answer in answers if answer["probability"] is None}
        == set(board().query("in_holdout").index) - set(held_out)
        != set()
    )


@pytest.mark.parametrize("measure", Alert.Measure.values)
def test_held_out_orders_raise_no_alert(held_out, measure):
    alert = Alert.objects.create(name="All", queue="orders", measure=measure, threshold=-1, emails="a@example.com")
    alerts.check_all()
    assert alert.told.count() == 30 - len(held_out)
    assert not alert.told.filter(item__in=map(key, held_out)).exists()
    assert Message.objects.count() == 1


def test_snoozing_the_top_row_again_and_again_goes_straight_down_the_list(held_out, editor):
    expected = list(board().index)
    for name in expected:
        assert board().index[0] == name
        act(editor, "snooze", name, hours=1)
    assert len(board("snoozed")) == 30


def test_orders_that_were_attended_to_earlier_bring_no_held_out_order_nearer_the_top(held_out, editor):
    attended = list(board().query("not in_holdout").index[:8])
    before = list(board().index)
    act(editor, "take", *attended)
    assert list(board().index) == before
    with time_machine.travel(timezone.now() + timedelta(minutes=31), tick=False):
        rest = board().drop(attended)
        assert rest["rank"].rank()[held_out].tolist() == rest["left"].rank()[held_out].tolist()
        assert rest["rank"][held_out].tolist() != board()["left"].rank()[held_out].tolist()
        assert [row["id"] for row in csv_rows(command("rank", "orders"))] == list(board().index)


def test_a_held_out_order_can_be_moved(held_out, editor):
    move(editor, held_out[-1], "above", board().index[0])
    assert board().index[0] == held_out[-1]


def test_changes_put_in_their_places_give_the_list_that_ranking_afresh_does(held_out, editor, monkeypatch):
    monkeypatch.setattr(owner, "MOST_CHANGED_SHARE", 1)
    with time_machine.travel(timezone.now() - timedelta(minutes=45)):
        act(editor, "take", *(f"N{number}" for number in range(10)))
    forget(orders)
    random = np.random.default_rng(1)
    for step in range(60):
        first, second = random.choice(board().index, 2, replace=False)
        match step % 6:
            case 0 | 1:
                load_orders(some_orders([100 + step]))
            case 2:
                move(editor, first, random.choice(["above", "below"]), second)
            case 3:
                finish(first)
            case 4:
                act(editor, "extend", first, hours=5)
            case 5:
                act(editor, "snooze", first, hours=1)
        live = orders.live.current()
        afresh = type(live).of(
            live.method,
            facts := orders.live.recent_facts(),
            live.at,
            owner.scores.stored_scores(orders.schema, facts),
            live.interventions,
        )
        assert live.main.keys.tolist() == afresh.main.keys.tolist()
    assert live.pool.changes >= 40


def test_overdue_orders_keep_their_own_order_and_show_no_risk(held_out, api):
    load_orders(order(f"L{number}", placed=-40, due=-1 - number) for number in range(12))
    orders.rescore()
    overdue = board("overdue")
    assert list(overdue.index) == [f"L{number}" for number in range(12)]
    rows = [row for row in csv_rows(command("rank", "orders")) if row["tab"] == "overdue"]
    assert [not row["probability"] for row in rows] == overdue["in_holdout"].tolist() != [False] * 12


def test_other_rules_would_move_no_held_out_order(held_out):
    upside_down = [rule | {"weight": -rule["weight"]} for rule in selectors.rules(orders)]
    top = what_if.preview(orders, upside_down).top
    assert {shift.places for shift in top if shift.name.reference in held_out} == {0}
    assert any(shift.places for shift in top)
    assert [shift.before for shift in top] == [board()["rank"][shift.name.reference] for shift in top]
