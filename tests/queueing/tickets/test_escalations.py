import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from scipy.special import logit

from core.columns import Columns
from core.refusal import Refusal
from core.units import DAY
from intake import made_up
from intake.models import Attribute
from queueing.engine.ranking.facts import CLOSED, REOPENED
from queueing.journeys.ml import snapshots
from queueing.tickets import simulation, thresholds
from queueing.tickets.features import Customers
from queueing.tickets.models import Ticket, TicketEvent
from queueing.tickets.queue import tickets
from tests.helpers import board_of, command, csv_rows, forget, hours, load_orders, load_simulated, trained

pytestmark = pytest.mark.django_db


@pytest.fixture
def help_desk():
    load_simulated(tickets, simulation.day_of, days=60)


def undated(count, escalating, seed=0):
    """One row for each ticket. They last three days, and nearly all that escalate are hot."""
    random = np.random.default_rng(seed)
    opened = pd.Timestamp(timezone.now()).floor("s") - pd.to_timedelta(random.uniform(4, 200, count), unit="D").floor(
        "s"
    )
    escalates = random.random(count) < escalating
    return pd.DataFrame(
        {
            "id": range(count),
            "opened_at": opened,
            "closed_at": opened + timedelta(days=3),
            "escalated_at": (opened + timedelta(days=2)).where(escalates),
            "heat": np.where(random.random(count) < np.where(escalates, 0.8, 0.1), "hot", "cold"),
            "escalation_kind": np.where(escalates, random.choice(["Manager", "Automatic"], count), None),
        }
    )


def test_it_learns_scores_new_events_at_once_and_explains_them(help_desk, api, admin, client_of):
    version = trained(tickets)
    assert version.figures["held_out"]["auc"] > max(0.7, version.figures["obvious_rule"]["auc"])
    assert [trial["name"] for trial in version.figures["trials"]][:2] == ["Logistic regression", "Boosted trees"]
    new = {"id": "New", "opened_at": hours(-30), "severity": "4", "customer": made_up.company(5)}
    chased = [
        {"ticket_id": "New", "at": hours(-back), "kind": "customer chased", "severity": "1"} for back in (3, 2, 1)
    ]
    calm, angry = (
        api.post("/api/v1/tickets/", new).json(),
        api.post("/api/v1/ticket_events/", chased).json()["results"][0],
    )
    assert angry["probability"] > 2 * calm["probability"]
    last = timezone.localtime(timezone.now() - timedelta(hours=1))
    assert f"“customer chased” 3 times, last on {last.day} {last:%b}" in angry["reasons"]
    assert "Severity 1, usually 3" in angry["reasons"]
    assert not any("usual risk" in reason or "Open for" in reason for reason in angry["reasons"])

    record = version.parameters["record"]
    assert record["usual"] == pytest.approx(version.parameters["usual_rate"])
    by_product = record["by_value"]["attribute/product"]
    assert max(by_product, key=by_product.__getitem__) == "database"
    quoted = f"Product Database: {by_product['database']:.0%} escalated, usually {record['usual']:.0%}"
    stored = Ticket.objects.filter(scored_by=version).values_list("factors", flat=True)
    assert (quoted, "fact") in {(words, kind) for factors in stored for words, _, kind, _ in factors}

    scored = Ticket.objects.filter(scored_by=version).values_list("probability", "factors")
    starts = [logit(probability) - sum(part for _, part, *_ in factors) for probability, factors in scored]
    assert np.ptp(starts) < 0.001
    for page in ("/models/tickets/", f"/tickets/?item={Ticket.objects.get(reference='New').pk}", "/tickets/results/"):
        assert client_of(admin).get(page).status_code == 200


def test_deleting_the_future_changes_neither_the_model_nor_the_ranking(help_desk):
    cut = timezone.now() - timedelta(days=5)
    version, ranked = trained(tickets, cut), command("rank", "tickets", f"--at={cut.isoformat()}")
    TicketEvent.objects.filter(at__gt=cut).delete()
    Ticket.objects.filter(opened_at__gt=cut).delete()
    for name in ("closed_at", "escalated_at"):
        Ticket.objects.filter(**{f"{name}__gt": cut}).update(**{name: None})
    forget(tickets)
    forget(tickets)
    assert (trained(tickets, cut), command("rank", "tickets", f"--at={cut.isoformat()}")) == (version, ranked)


def test_the_replay_beats_the_simple_rules_on_the_simulation(help_desk):
    caught = json.loads(command("backtest", "tickets", "--effort=0.1", "--json"))["caught"]
    assert caught["priority"] > max(caught["youngest"], caught["oldest"])


def test_at_250_to_1_with_sampled_negatives_the_probabilities_are_true(load, monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_SNAPSHOTS", 5000)
    load(undated(40_000, escalating=1 / 250), "--at-the-start=heat", kind="tickets")
    figures = trained(tickets).figures
    assert figures["rows"] < 6000
    assert figures["rate"] == pytest.approx(2 / 3 / 250, rel=0.25)
    assert figures["held_out"]["mean_probability"] == pytest.approx(figures["held_out"]["rate"], rel=0.5)
    assert figures["held_out"]["auc"] > 0.75


def test_with_no_history_only_confirmed_columns_are_learned_from(load):
    load(rows := undated(1500, escalating=0.1), kind="tickets")
    load(
        pd.DataFrame({"ticket_id": rows.id, "at": rows.opened_at + timedelta(hours=1), "kind": "reply"}),
        kind="ticket_events",
    )
    figures = trained(tickets).figures
    assert (figures["used"], "final value" in figures["left_out"]["heat"]) == ([], True)
    Attribute.objects.update(known=Attribute.Known.AT_THE_START)
    assert trained(tickets).figures["used"] == ["heat"]


def test_final_values_on_every_row_of_a_log_stay_out(load):
    rows = undated(1500, escalating=0.1).rename(columns={"id": "ticket_id"})
    rows = rows.assign(ended=rows.closed_at, resolved_by=np.where(rows.index % 2, "Desk", "Lab"))
    load(
        pd.concat([rows.assign(at=rows.opened_at + timedelta(hours=step), state=step) for step in (0, 30)]),
        kind="ticket_events",
    )
    figures = trained(tickets).figures
    assert (sorted(figures["leaks"]), figures["used"]) == (["ended", "resolved_by"], ["heat", "state"])


def test_the_label_report_counts_what_training_leaves_out(load, admin, client_of):
    rows = undated(600, escalating=0.1)
    load(rows, kind="tickets")
    load([{"id": "Quick", "opened_at": hours(-500), "escalated_at": hours(-480)}], "--lists=everything", kind="tickets")
    command("configure", "tickets", "ignored_kinds=automatic")
    report, kinds = client_of(admin).get("/tickets/labels/").context, rows.escalation_kind.value_counts()
    assert (report["too_soon"], report["of_a_kind"], report["remaining"]) == (1, kinds["Automatic"], kinds["Manager"])
    with pytest.raises(Refusal, match="40 tickets that escalated and 40 that did not, all more than 7 days old"):
        trained(tickets)


def test_an_escalated_ticket_has_a_tab_of_its_own_until_it_is_closed():
    rows = [
        {"id": "A"},
        {"id": "B", "escalated_at": hours(-1)},
        {"id": "C", "escalated_at": hours(-2), "closed_at": hours(-1)},
    ]
    load_orders([row | {"opened_at": hours(-50)} for row in rows], "tickets")
    assert (list(board_of(tickets).index), list(board_of(tickets, "escalated").index)) == (["A"], ["B"])
    assert [(row["id"], row["probability"]) for row in csv_rows(command("rank", "tickets"))] == [("A", "")]


def test_a_customers_other_tickets_count_only_up_to_the_moment():
    record = pd.DataFrame(
        {"customer": [1, 1, 1, 2], "opened_at": [1.0, 2, 5, 1], "closed_at": [4, np.nan, np.nan, np.nan]}
    )
    record = record.assign(escalated_at=[3, np.nan, np.nan, 2], unknown_at=np.nan) * [1, DAY, DAY, DAY, DAY]
    turns = pd.DataFrame({"item": 1, "at": [6 * DAY, 8 * DAY], "kind": [CLOSED, REOPENED]})
    customers = Customers(Columns.from_frame(record), Columns.from_frame(turns))
    features = customers.features(np.array([1, 1, np.nan, 1, 1]), np.array([2.5, 4.5, 9, 7, 9]) * DAY)
    counts = [np.expm1(column).round().tolist() for column in features.values()]
    assert counts == [[1, 0, 0, 0, 1], [0, 1, 0, 1, 1]]


@pytest.mark.parametrize(
    ("wish", "threshold", "is_met"),
    [
        (("min_precision", 0.9), 0.9, True),
        (("min_precision", 0.6), 0.5, True),
        (("min_recall", 0.9), 0.5, True),
        (("daily_capacity", 0.2), 0.9, True),
        (("daily_capacity", 0.01), 0.9, False),
    ],
)
def test_each_wish_finds_its_threshold(wish, threshold, is_met):
    probability, escalates = np.array([0.2, 0.9, 0.7, 0.7, 0.5, 0.1] * 30), np.array([1, 1, 0, 0, 1, 0] * 30, bool)
    ticket = np.repeat(np.arange(30), 6) * 4 + np.tile([0, 0, 1, 1, 2, 3], 30)
    point = thresholds.chosen(thresholds.trade_offs(ticket, probability, escalates, np.ones(180), weeks=30), wish)
    assert (point["threshold"], point["is_met"]) == (threshold, is_met)
    assert (point["alerts"], point["misses"]) == {0.9: (1, 1), 0.5: (3, 0)}[threshold]


def test_a_new_trade_off_replaces_the_old_and_two_at_once_are_refused():
    command("configure", "tickets", "min_precision=0.3")
    assert "min_precision=\nmin_recall=0.5" in command("configure", "tickets", "min_recall=0.5")
    with pytest.raises(Refusal, match=r"^Set only one of"):
        command("configure", "tickets", "min_precision=0.4", "daily_capacity=3")
