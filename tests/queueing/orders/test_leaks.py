import numpy as np
import pandas as pd
import pytest

from intake.models import Attribute
from tests.helpers import history, load_orders, order, train

pytestmark = pytest.mark.django_db


@pytest.fixture
def export():
    """Generated orders, of which one in forty was never closed, with seven columns filled in afterwards."""
    rows, random = history(2000), np.random.default_rng(1)
    placed, due, done = (pd.to_datetime(rows[name]) for name in ("placed_at", "due_at", "completed_at"))
    finished = (done < placed.max()) & (rows.index % 40 > 0)
    noise = random.integers(1, 6, len(rows))
    return rows.assign(
        completed_at=rows.completed_at.where(finished),
        verdict=np.where(finished & (done <= due), "ok", "missed"),
        paid=(placed + pd.to_timedelta(noise, unit="h")).astype(str),
        stage=np.where(finished, "gone", "in hand"),
        stars=pd.Series(noise).astype(str).where(finished & (rows.index % 5 > 2)),
        effort=((done - placed).dt.total_seconds() // 600).astype(str),
        resolvedBy=random.choice(["Desk 1", "Desk 2"], len(rows)),
        fee=np.where(finished & (done > due) & (noise > 2), "15", "0"),
        price_list=np.where(placed > placed.max() - pd.Timedelta(days=6), "New", "Old"),
        quoted=(placed - pd.to_timedelta(noise, unit="D")).astype(str),
        expected_completion_speed=random.choice(["fast", "slow"], len(rows)),
    )


def test_columns_filled_in_afterwards_are_left_out_and_named_with_the_evidence(export, admin, client_of):
    load_orders(export)
    figures = train().version.figures
    assert figures["used"] == ["expected_completion_speed", "kind of job", "price_list", "quoted", "words"]
    evidence = {
        "verdict": "gives the outcome away",
        "fee": "the outcome is certain",
        "paid": "100% of its times are later",
        "stage": "as a status would",
        "stars": "blank on 100% of the open",
        "effort": "time that items really took",
        "resolvedBy": "named for an ending",
    }
    assert {name: words for name, words in evidence.items() if words in figures["leaks"][name]} == evidence
    assert "as a status would" in client_of(admin).get("/models/orders/").text


def test_an_admin_puts_a_column_back_or_takes_one_out(export):
    load_orders(export)
    Attribute.objects.filter(name="paid").update(known=Attribute.Known.AT_THE_START)
    Attribute.objects.filter(name="words").update(known=Attribute.Known.AFTERWARDS)
    assert {"paid", "words"} & set(train().version.figures["used"]) == {"paid"}


def test_an_honest_model_replaces_one_that_turns_out_to_leak(export):
    load_orders(export)
    Attribute.objects.filter(name="verdict").update(known=Attribute.Known.AT_THE_START)
    assert train().version.figures["held_out"]["auc"] > 0.99
    Attribute.objects.update(known="")
    assert train().serves


def test_overdue_orders_that_came_without_attributes_do_not_make_leaks_of_them(api):
    load_orders(history())
    api.post("/api/v1/orders/", [order(f"A{n}", placed=-500 - n, due=-400, channel="Web") for n in range(30)])
    assert {"kind of job", "words"} <= set(train().version.figures["used"])
