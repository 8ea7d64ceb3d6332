from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from queueing.orders.queue import orders
from queueing.orders.rules import SIGNALS
from tests.helpers import (
    board,
    command,
    forget,
    history,
    hours,
    listed,
    load_events,
    load_orders,
    order,
    reasons,
    train,
)

pytestmark = pytest.mark.django_db


def signal(key):
    return SIGNALS[key].measure(board())


def test_the_default_blend_worked_by_hand():
    load_orders([order("A", placed=-30, due=10), order("B", placed=-30, due=10, accepted=-1)])
    command("configure", "orders", "notice_hours=5")
    used, urgency = 10 * 0.75, 20 * 0.5
    assert board()["priority"].tolist() == pytest.approx([used + urgency + 2 * 0.75, used + urgency], abs=0.01)
    assert reasons("A") == ["Not accepted after 30 h"]
    assert reasons("B") == ["75% of its time used"]


def test_the_models_part_starts_at_even_odds_and_fades():
    state = pd.DataFrame({"probability": 0.026, "usual_rate": 0.026, "used": [0, 0.5, 1]})
    assert SIGNALS["risk"].measure(state).tolist() == pytest.approx([0.5, 0.25, 0])


def test_where_acceptance_is_never_recorded_nobody_is_waiting(six_orders):
    assert not signal("waiting").any()


def test_one_acceptance_among_many_orders_without_changes_nothing_for_the_others():
    load_orders(history().drop(columns="accepted_at"))
    load_orders([order("A")])
    before = signal("overrun").drop("A")
    load_orders([{"id": "A", "accepted_at": hours(0)}])
    forget(orders)
    assert not signal("waiting").any()
    assert signal("overrun")[before.index].to_numpy() == pytest.approx(before.to_numpy(), abs=0.01)


def test_declines_raise_an_order_until_it_is_accepted(six_orders):
    load_events(*[{"order_id": "D", "at": hours(-1), "kind": kind} for kind in ("declined", "Declined", "viewed")])
    assert (listed(), "Declined twice" in reasons("D")) == ("ABDCEF", True)
    load_orders([{"id": "D", "accepted_at": hours(0)}])
    assert signal("declined")["D"] == 0


def test_notice_defaults_to_a_quarter_of_the_median_lead_time():
    load_orders(order(str(due), placed=-1, due=due) for due in (7, 39, 999))
    assert board()["notice"].iloc[0] / 3600 == pytest.approx(10, abs=0.01)


def test_an_order_is_measured_against_the_pace_of_its_own_kind():
    def past(kind, taken):
        starts = range(-500, -100, 10)
        return [order(f"{kind}{t}", t, t + 48, accepted=t + 1, completed=t + 1 + taken, kind=kind) for t in starts]

    load_orders(past("quick", taken=10) + past("slow", taken=40))
    load_orders(order(kind, placed=-6, due=20, accepted=-5, kind=kind) for kind in ("quick", "slow"))
    load_orders([order("unstarted", placed=-0.5, due=8, kind="quick")])
    assert signal("overrun").to_dict() == {"quick": 0, "slow": 1, "unstarted": 1}


def test_overdue_orders_do_not_tie_or_bury_those_that_can_be_saved():
    load_orders([order("O", placed=-999, due=-24 * 30), order("R", placed=-999, due=-24 * 8), order("S", due=500)])
    assert (listed(), listed("overdue"), reasons("R", "overdue")) == ("S", "RO", ["Overdue by 8 days"])
    assert board("overdue")["priority"].round().tolist() == [-8, -30]


def test_an_overdue_order_returns_when_its_deadline_is_extended():
    load_orders([order("A", placed=-9, due=-1)])
    load_events({"order_id": "A", "at": hours(0), "due_at": hours(5)})
    assert (listed(), listed("overdue")) == ("A", "")


def test_finished_cancelled_and_future_orders_are_not_listed():
    load_orders([order("A"), order("B", completed=0), order("C", cancelled=0), order("D", placed=1)])
    assert listed() == "A"


def test_the_live_board_equals_the_past_at_the_same_moment(time_machine):
    time_machine.move_to(timezone.now() - timedelta(seconds=1), tick=False)
    load_orders(history(days=200))
    train()
    columns = ["rank", "priority", "probability", "overrun", "notice"]
    assert len(board()) > 3
    pd.testing.assert_frame_equal(board()[columns], board(at=timezone.now())[columns])
