from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from django.utils import timezone
from scipy.special import expit, logit

from background.models import Message
from intake import simulated
from queueing.engine import alerts, wording
from queueing.engine.models import Alert, Rule
from queueing.orders.demo.simulation import simulate
from queueing.orders.ml.pace import Pace
from queueing.orders.queue import orders
from queueing.orders.risk.forecast import forecast, spread_that_covers
from queueing.orders.risk.model import RiskNow
from scoring.registry import services as registry
from scoring.registry.models import ModelVersion
from tests.helpers import (
    all_facts,
    board,
    command,
    csv_rows,
    history,
    hours,
    key,
    load_events,
    load_orders,
    order,
    train,
)

pytestmark = pytest.mark.django_db


def load_editing_business(days):
    """Simulated, with outcomes up to now."""
    today = timezone.localdate()
    placed, events = simulate(today - timedelta(days=days), today - timedelta(days=8), "Europe/Berlin")
    placed = placed.iloc[::2]
    simulated.load("orders", placed)
    simulated.load("order_events", events[events["order_id"].isin(placed["id"])])
    return placed.set_index("id")


def slow(name, **times):
    return order(name, **times, **{"kind of job": "slow", "words": "500"})


@pytest.fixture
def version():
    load_orders(history(3000))
    return train().version


def as_in_the_first_release(version):
    parameters = {name: part for name, part in version.parameters.items() if name != "risk_now"}
    figures = {name: part for name, part in version.figures.items() if name != "risk_now"}
    fields = {"job": "orders", "learned_until": version.learned_until, "parameters": parameters, "figures": figures}
    return ModelVersion.objects.create(number=version.number + 1, digest="old", **fields)


def test_on_later_days_it_is_true_of_open_orders_and_the_risk_at_placement_is_not():
    placed = load_editing_business(days=130)
    cut = timezone.now() - timedelta(days=55)
    train(cut)
    moments = [f"--at={(cut + timedelta(hours=17 * step)).isoformat()}" for step in range(55)]
    seen = pd.DataFrame(csv_rows(command("rank", "orders", *moments))).query("tab == 'open'")
    late = seen["id"].map(placed["completed_at"] > placed["due_at"])
    now, then = seen["risk_now"].astype(float), seen["probability"].astype(float)
    assert now.mean() == pytest.approx(late.mean(), rel=0.25)
    assert ((now - late) ** 2).mean() < 0.85 * ((then - late) ** 2).mean()
    assert late[now > 0.5].mean() == pytest.approx(now[now > 0.5].mean(), abs=0.15)


def test_declines_raise_it_where_they_have_meant_trouble():
    load_editing_business(days=100)
    train()
    load_orders(order(name, placed=-5, due=19) for name in ("plain", "declined"))
    load_events(*({"order_id": "declined", "at": hours(-hour), "kind": "declined"} for hour in (1, 2, 3)))
    orders.rescore()
    assert board()["risk_now"]["declined"] > 1.1 * board()["risk_now"]["plain"]


def test_a_hold_counts_for_what_holds_have_meant():
    rows = history(3000)
    is_late = rows["completed_at"] > rows["due_at"]
    held = rows[(is_late & (rows.index % 2 == 0)) | (rows.index % 50 == 0)]
    load_orders(rows)
    load_events(*({"order_id": row.id, "at": row.accepted_at, "kind": "held"} for row in held.itertuples()))
    train()
    load_orders(slow(name, placed=-20, due=28, accepted=-15) for name in ("held", "running"))
    load_events({"order_id": "held", "at": hours(-15), "kind": "held"})
    orders.rescore()
    assert board("waiting")["risk_now"]["held"] > 2 * board()["risk_now"]["running"]


def test_it_rises_with_the_clock_and_falls_with_acceptance_and_an_extension(version, time_machine):
    load_orders(slow(name, placed=0, due=48) for name in ("waiting", "accepted", "extended"))
    orders.rescore()
    at_first = board()
    time_machine.move_to(timezone.now() + timedelta(hours=12))
    load_orders({"id": name, "accepted_at": hours(-8)} for name in ("accepted", "extended"))
    assert board()["risk_now"]["waiting"] > 1.5 * board()["risk_now"]["accepted"]
    time_machine.move_to(timezone.now() + timedelta(hours=33))
    load_events({"order_id": "extended", "at": hours(0), "due_at": hours(60)})
    later = board()
    assert later["risk_now"]["accepted"] > 2 * at_first["risk_now"]["accepted"]
    assert later["risk_now"]["extended"] < later["risk_now"]["accepted"] / 2
    assert later["probability"]["accepted"] == at_first["probability"]["accepted"]


def test_a_row_shows_one_risk_and_its_details_lead_up_to_it(version, editor, client_of):
    load_orders([slow("A", placed=-40, due=8), slow("Over", placed=-50, due=-2)])
    orders.rescore()
    state = board().loc["A"]
    page = BeautifulSoup(client_of(editor).get("/orders/", {"item": key("A")}).text, "html.parser")
    steps = {row.th.text: row.select_one(".number").text.split()[-1] for row in page.select("#risk-steps tr")}
    assert page.select_one(f"#row-{key('A')} .risk").text == wording.chance(state.risk_now) == [*steps.values()][-1]
    assert steps["When it was placed"] == wording.chance(state.probability)
    assert "Not accepted after 40 h" in steps
    overdue = BeautifulSoup(client_of(editor).get("/orders/", {"tab": "overdue"}).text, "html.parser")
    assert overdue.select_one(f"#row-{key('Over')} .risk").text == "Late"


def test_the_api_gives_it_while_an_order_is_open_and_has_a_deadline(version, api):
    def risks(row):
        answer = api.post("/api/v1/orders/", row).json()
        return answer["probability"], answer["risk_now"]

    at_placement, now = risks(slow("A", placed=-40, due=8))
    assert now == pytest.approx(board()["risk_now"]["A"], rel=0.01)
    assert now > 2 * at_placement
    assert risks({"id": "A", "completed_at": hours(0)}) == (at_placement, None)
    assert risks(slow("Over", placed=-50, due=-2))[1] == 1
    assert risks(slow("Undated", due=None)) == (None, None)


def test_alerts_and_rules_can_go_by_it(version):
    load_orders([slow("Behind", placed=-44, due=4), slow("Fresh", placed=0, due=48)])
    orders.rescore()
    for measure in ("risk", "probability"):
        Alert.objects.create(name=measure, queue="orders", measure=measure, threshold=60, webhook="http://127.0.0.1/")
    alerts.check_all()
    told = {item["id"]: item["risk_now"] for item in Message.objects.get().data["items"]}
    assert ("Behind" in told, "Fresh" in told, min(told.values()) >= 0.6) == (True, False, True)

    rule = Rule.objects.create(queue="orders", name="Likely to be late", weight=500)
    rule.conditions.create(attribute="risk now in percent", operator="at_least", value="60")
    orders.settings_changed()
    assert (board()["priority"]["Behind"] > 500, board()["priority"]["Fresh"] > 500) == (True, False)


def test_a_rule_cannot_leave_orders_out_of_training_by_it(admin, client_of):
    fields = {"name": "Risky", "weight": 0, "excludes": "on", "conditions-TOTAL_FORMS": 1}
    condition = {"attribute": "risk now in percent", "operator": "at_least", "value": "50"}
    fields |= {"conditions-INITIAL_FORMS": 0} | {f"conditions-0-{name}": cell for name, cell in condition.items()}
    assert "so it cannot test risk now" in client_of(admin).post("/admin/orders/orderrule/add/", fields).text
    assert not Rule.objects.filter(name="Risky").exists()


def test_a_version_without_it_serves_the_risk_at_placement_and_a_rollback_takes_it_along(version, admin, client_of):
    learned = board()["risk_now"]
    old = as_in_the_first_release(version)
    registry.publish(old, admin)
    orders.rescore()
    assert board()["risk_now"].to_numpy() == pytest.approx(board()["probability"].to_numpy())
    assert "so expect more to be late" in client_of(admin).get("/overview/").text
    page = client_of(admin).get(f"/models/orders/{old.number}/")
    assert (page.status_code, 'id="risk-now"' in page.text) == (200, False)
    registry.publish(version, admin)
    orders.rescore()
    assert board()["risk_now"][learned.index].to_numpy() == pytest.approx(learned.to_numpy(), rel=0.01)
    assert "so expect more to be late" not in client_of(admin).get("/overview/").text
    assert 'id="risk-now"' in client_of(admin).get(f"/models/orders/{version.number}/").text


def test_a_version_is_judged_by_its_risk_now_too(version):
    candidate = orders.fit(timezone.now(), lambda *progress: None)
    ours, same = candidate.contest(version.parameters, version.learned_until.timestamp())
    _, without = candidate.contest(as_in_the_first_release(version).parameters, version.learned_until.timestamp())
    assert ours == pytest.approx(same)
    assert without > 1.05 * ours


def test_a_column_filled_in_afterwards_does_not_say_which_orders_are_similar():
    rows = history(3000)
    load_orders(rows.assign(delayed=(rows["completed_at"] > rows["due_at"]).astype(str)))
    trained = train().version
    assert trained.figures["risk_now"]["now"]["auc"] < 0.9
    at = timezone.now().timestamp()
    assert Pace(all_facts(orders), at, None)._grouping.attribute == "delayed"
    assert orders.live.current().method.context.pace._grouping.attribute != "delayed"


def test_orders_that_are_done_in_minutes_still_give_a_model():
    rows = history()
    placed = pd.to_datetime(rows["placed_at"])
    for name in ("due_at", "accepted_at", "completed_at"):
        rows[name] = (placed + (pd.to_datetime(rows[name]) - placed) / 2000).dt.floor("s").astype(str)
    load_orders(rows)
    load_orders([slow("A", placed=0, due=0.024)])
    assert train().serves
    assert board()["risk_now"]["A"] == pytest.approx(board()["probability"]["A"], rel=0.6)


@pytest.mark.parametrize("spread", [0.15, 0.5])
def test_a_range_learned_from_past_weeks_holds_four_times_in_five(spread):
    random = np.random.default_rng(0)
    risks = expit(random.normal(-2.5, 1, 500))

    def weeks(count):
        shifts = random.normal(0, spread, (count, 1))
        return (random.random((count, len(risks))) < expit(logit(risks) + shifts)).sum(axis=1)

    def share_held(learned):
        said = forecast(risks, {"usual_rate": 0.1, "risk_now": RiskNow(0.1, spread=learned).to_json()})
        late = weeks(4000)
        return ((said.low <= late) & (late <= said.high)).mean()

    learned = spread_that_covers(weeks(500) - risks.sum(), np.full(500, (risks * (1 - risks)).sum()))
    assert share_held(learned) == pytest.approx(0.8, abs=0.06)
    assert share_held(0) < 0.72
