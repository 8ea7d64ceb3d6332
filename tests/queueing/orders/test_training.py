from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone
from scipy.special import expit

from core.refusal import Refusal
from queueing.orders.demo.simulation import simulate
from queueing.orders.ml.outcomes import is_late, judged_at
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry.models import ModelVersion, Publication
from tests.helpers import (
    all_facts,
    board,
    command,
    finish,
    forget,
    history,
    hours,
    listed,
    load_events,
    load_orders,
    order,
    train,
)

pytestmark = pytest.mark.django_db


def start_again():
    for model in (Order, Publication, ModelVersion):
        model.objects.all().delete()
    forget(orders)


def test_it_finds_the_risky_kind_and_its_probabilities_are_true():
    load_orders(rows := history(count=20_000, late_rate=0.026))
    figures = train().version.figures
    risk = board()["probability"].groupby(rows.set_index("id")["kind of job"]).mean()
    assert figures["held_out"]["mean_probability"] == pytest.approx(0.026, abs=0.005)
    assert risk["slow"] > 2.5 * risk["quick"]


def test_the_ratio_is_chosen_on_validation_days_with_one_to_one_among_them():
    load_orders(history())
    figures = train().version.figures
    assert {trial["recipe"]["ratio"] for trial in figures["trials"]} == {1, 3, 10}
    assert figures["chosen"] == min(figures["trials"], key=lambda trial: trial["loss"])
    assert figures["days"]["fit"][1] < figures["days"]["validation"][0] < figures["days"]["test"][0]


@pytest.mark.parametrize("seasonal", [True, False])
def test_the_month_is_used_only_where_it_helps(seasonal):
    rows = history(count=6000, days=1200)
    if seasonal:
        busy = pd.to_datetime(rows["placed_at"]).dt.month.isin([1, 2, 5, 8, 10]) & (rows.index % 2 == 0)
        rows.loc[busy, "completed_at"] = None
    load_orders(rows)
    figures = train().version.figures
    assert figures["trials"][-1]["with_month"]
    assert figures["chosen"]["with_month"] == seasonal


def test_deleting_the_future_changes_neither_the_model_nor_the_ranking():
    rows, cut = history(), (timezone.now() - timedelta(days=20)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def ranked():
        command("train", "orders", f"--at={cut}")
        return command("rank", "orders", f"--at={cut}")

    load_orders(rows)
    load_events(*({"order_id": name, "at": hours(-9), "kind": "declined", "words": "1"} for name in rows["id"][:1400]))
    with_future = ranked()
    start_again()
    for name in ("accepted_at", "completed_at"):
        rows[name] = rows[name].mask(rows[name] > cut)
    load_orders(rows[rows["placed_at"] <= cut])
    assert ranked() == with_future
    assert len(with_future.splitlines()) > 10


def test_the_order_of_rows_in_a_file_does_not_change_the_model():
    rows = history()
    load_orders(rows)
    first = train().version.parameters
    start_again()
    load_orders(rows.sample(frac=1, random_state=0))
    second = train().version.parameters
    assert second["formula"]["weights"] == pytest.approx(first["formula"]["weights"], abs=1e-9)
    assert second["risk_now"]["weights"] == pytest.approx(first["risk_now"]["weights"], abs=1e-6)


@pytest.mark.parametrize(
    ("fate", "expected"),
    [
        ({"completed": -190}, False),
        ({"completed": -100}, True),
        ({}, True),
        ({"cancelled": -100}, True),
        ({"cancelled": -190}, None),
        ({"completed": -190, "cancelled": -185}, False),
    ],
    ids=["finished early a week ago", "finished late", "abandoned", "cancelled late", "cancelled in time", "refunded"],
)
def test_what_counts_as_late(fate, expected):
    load_orders([order("A", placed=-200, due=-170, **fate)])
    facts = all_facts(orders)
    assert (None if np.isnan(judged_at(facts.items)[0]) else is_late(facts.items)[0]) == expected


def test_orders_still_open_when_an_export_was_taken_are_not_learned_as_late(time_machine):
    rows = history()
    for name in ("accepted_at", "completed_at"):
        rows[name] = rows[name].mask(pd.to_datetime(rows[name]) > timezone.now())
    load_orders(rows)
    train()
    time_machine.move_to(timezone.now() + timedelta(days=7))
    assert not train().is_new


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (lambda: history(days=30, late_rate=0), "there are 0 late and 1,[0-9]+ on time"),
        (lambda: history(count=100), "needs 40 late and 40 on-time orders"),
        (lambda: history(days=0.5, until=-200), "too few days"),
    ],
)
def test_too_little_history_is_refused_in_plain_words_and_rules_still_rank(rows, cause):
    load_orders(rows())
    load_orders([order("A", placed=-999, due=1)])
    with pytest.raises(Refusal, match=cause):
        train()
    assert listed().startswith("A")


def test_a_column_equal_to_the_outcome_is_named_and_left_out():
    rows = history()
    load_orders(rows.assign(delayed=(rows["completed_at"] > rows["due_at"]).astype(str)))
    figures = train().version.figures
    assert "gives the outcome away" in figures["leaks"]["delayed"]
    assert figures["used"] == ["kind of job", "words"]


def test_absurd_numbers_do_not_stop_training():
    rows = history()
    rows.loc[::10, "words"], rows.loc[::15, "words"] = "1e300", "-inf"
    load_orders(rows)
    assert train().serves


def test_orders_with_no_attributes_at_all_can_be_learned_from():
    rows = history(count=3000)[["id", "placed_at", "due_at", "completed_at"]]
    hurried = rows.index % 4 == 0
    rows.loc[hurried, "due_at"] = (pd.to_datetime(rows["placed_at"]) + timedelta(hours=20)).astype(str)
    load_orders(rows)
    assert train().version.figures["held_out"]["auc"] > 0.7


def test_an_unseen_category_and_a_missing_number_are_scored_and_the_factors_add_up():
    load_orders(history())
    version = train().version
    load_orders([order("A", **{"kind of job": "never seen"})])
    orders.rescore()
    scored = Order.objects.get(reference="A")
    log_odds = version.parameters["formula"]["intercept"] + sum(part for _, part, *_ in scored.factors)
    assert 0 < scored.probability == pytest.approx(expit(log_odds))


def test_a_category_in_another_letter_case_is_the_same_category():
    load_orders(history())
    train()
    placed = order("A", **{"kind of job": "slow"})
    load_orders([placed, placed | {"id": "B", "kind of job": "SLOW"}, placed | {"id": "C", "kind of job": "other"}])
    orders.rescore()
    risk = board()["probability"]
    assert risk["A"] == risk["B"] > risk["C"]


def test_a_finished_order_keeps_its_last_score():
    load_orders(history())
    load_orders([order("A")])
    first = train(timezone.now() - timedelta(days=10)).version
    score = Order.objects.get(reference="A").probability
    finish("A")
    load_orders([{"id": "A", "words": "5"}])
    assert train().serves
    assert Order.objects.values_list("probability", "scored_by").get(reference="A") == (score, first.pk)


def test_the_simulated_business_is_late_about_as_often_as_it_claims():
    placed, _ = simulate(date(2024, 1, 1), date(2025, 12, 31), "Europe/Berlin")
    assert (placed["completed_at"] > placed["due_at"]).mean() == pytest.approx(0.026, abs=0.003)
