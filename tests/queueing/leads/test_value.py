"""Ranking leads by chance times value."""

from types import SimpleNamespace

import numpy as np
import pytest

from intake import attributes
from queueing.engine.models import Rule
from queueing.engine.ranking.factors import FACT, Factor
from queueing.leads import simulation
from queueing.leads.queue import leads
from tests.helpers import board_of, command, csv_rows, hours, load_orders, load_simulated, trained

pytestmark = pytest.mark.django_db


def some_leads(**values):
    load_orders([{"id": name, "created_at": hours(-1), "Value": value} for name, value in values.items()], "leads")


def test_with_no_model_they_go_by_value_and_one_with_none_counts_as_typical():
    some_leads(small="100", blank="", large="$9,000.00", middling="1000", zero="0", words="tbc")
    assert list(board_of(leads).index) == ["small", "blank", "large", "middling", "zero", "words"]

    command("configure", "leads", "rank_by_value=true")
    board = board_of(leads)
    assert list(board.index) == ["large", "blank", "middling", "zero", "words", "small"]
    assert board.stake.tolist() == [9, 1, 1, 1, 1, 0.1]

    attributes.give_roles("leads", {"Value": ""})
    assert board_of(leads).index[0] == "small"


def test_the_list_the_command_the_api_the_replay_and_workable_agree(api):
    load_simulated(leads, simulation.day_of, days=100)
    attributes.give_roles("leads", {"budget": "value"})
    trained(leads)
    command("configure", "leads", "conversions_given_up=0.3")
    Rule.objects.filter(queue="leads").exclude(signal="chance").update(enabled=False)
    by_chance = board_of(leads)
    assert by_chance.probability.is_monotonic_decreasing
    assert not by_chance.expected_value.is_monotonic_decreasing
    assert "Largest" not in command("backtest", "leads")

    command("configure", "leads", "rank_by_value=true")
    board = board_of(leads)
    assert (np.diff(board.probability * board.value) <= 1e-9).all()
    ranked = [row for row in csv_rows(command("rank", "leads")) if row["tab"] == "open"]
    expected = [float(row["expected_value"]) for row in ranked]
    assert expected == sorted(expected, reverse=True)
    assert [row["id"] for row in ranked[:3]] == list(board.index[:3])
    top = api.get(f"/api/v1/leads/{board.index[0]}/").json()
    assert (top["rank"], top["expected_value"]) == (1, round(board.expected_value.iloc[0], 2))

    kept_in = board.workable & ~by_chance.workable[board.index]
    assert kept_in.any()
    assert (board.stake[kept_in] > 1).all()
    assert board.workable[by_chance.index[by_chance.workable]].all()

    replay = command("backtest", "leads")
    assert "Largest value first" in replay
    assert "count by their value" in replay


@pytest.mark.parametrize("smaller", [1_000, 10_000, 100_000])
def test_ten_times_the_value_outweighs_being_new_however_large_both_are(smaller):
    some_leads(**{f"typical{n}": "1000" for n in range(9)}, new=str(smaller))
    load_orders([{"id": "old", "created_at": hours(-24 * 30), "Value": str(10 * smaller)}], "leads")
    command("configure", "leads", "rank_by_value=true")
    assert board_of(leads).index[0] == "old"


def test_absurd_values_keep_their_order_within_the_weight():
    some_leads(tiny="0.0001", a="1000", b="1000", c="1000", huge="100000000", larger="1000000000")
    command("configure", "leads", "rank_by_value=true")
    Rule.objects.filter(queue="leads").exclude(signal="chance").update(enabled=False)
    points = board_of(leads).priority
    assert 70 > points["larger"] > points["huge"] > points["a"] > points["tiny"] > 0
    assert points["a"] == pytest.approx(24.5)


def test_a_value_is_given_once_though_the_model_has_read_it_too():
    lead = SimpleNamespace(stake=9, value=9000, value_attribute="budget", reassignments=0)
    factors = [
        Factor("Budget 9,000, usually 1,000", 0.5, FACT, "attribute/budget"),
        Factor("Staff 9,000, usually 20", 0.4, FACT, "attribute/staff"),
    ]
    causes = leads.signals["chance"].causes(lead, factors)
    assert [words for words, _ in causes] == ["Worth 9,000, usually 1,000", "Staff 9,000, usually 20"]
