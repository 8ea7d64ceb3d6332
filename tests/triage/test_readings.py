"""Which columns are taken for readings, and when a reading cannot be trusted."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import hours
from tests.triage.helpers import COSTS, SURE, configure, decisions, history, item, load_items, scanned, train
from triage import readings, selectors, training

SIZE = 600
RANDOM = np.random.default_rng(0)
IS_BAD = RANDOM.random(SIZE) < 0.25
NOISE, HUM, LOT = RANDOM.normal(size=SIZE).round(3), RANDOM.normal(size=SIZE).round(3), RANDOM.random(SIZE)
GAP = (NOISE + 3.5 * IS_BAD).round(3)
SELF_TEST = np.where(IS_BAD & (LOT < 0.5), "fail", "pass")
PITS = np.where(IS_BAD, 2 + 9 * LOT, LOT < 0.1).astype(int)


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(training, "ROUNDS", (30,))


def inspected(**columns):
    return pd.DataFrame({"id": range(SIZE), "outcome": np.where(IS_BAD, "bad", "good"), "hum": HUM} | columns)


def is_a_leak(values, while_open=(), said=None):
    cells = pd.DataFrame({"own": [*values, *while_open]}, dtype=object).map(str).replace({"": None, "nan": None})
    has_outcome = cells.index < SIZE
    items = pd.DataFrame({"has_outcome": has_outcome, "is_bad": np.resize(IS_BAD, len(cells)) & has_outcome})
    return "own" in readings.leaks_in(items.assign(received_at=0.0), cells.assign(site="A"), said or {}, "UTC")


def test_a_reading_that_separates_well_gives_a_good_model(db):
    load_items(inspected(gap=GAP, grade=np.where(IS_BAD, "C", "A")))
    configure(**COSTS)
    figures = train().version.figures
    assert (list(figures["leaks"]), figures["held_out"]["auc"] > 0.98) == (["grade"], True)
    load_items([{"id": "A", "gap": -0.5, "hum": 0}, {"id": "B", "gap": 4, "hum": 0}])
    assert decisions() == {"A": "sell", "B": "recycle"}


READINGS = {
    "a strong measurement": (GAP, ()),
    "a measurement with a limit": (NOISE + 20 * IS_BAD, GAP[:100]),
    "a coarse measurement": (GAP.round(), ()),
    "a count that open items have too": (PITS, PITS[:100]),
    "a self-test that open items have failed": (SELF_TEST, SELF_TEST[:100]),
}
LEAKS = {
    "the verdict as a number": (IS_BAD.astype(int), IS_BAD[:100].astype(int)),
    "the verdict with slips": (np.where(IS_BAD ^ (LOT < 0.02), "scrap", "ship"), ["scrap", "ship"] * 50),
    "a grade": ((1 + 5 * LOT + 5 * IS_BAD).astype(int), ()),
    "a repair cost": (IS_BAD * (5 + LOT), ()),
    "a repair cost that is 0 while open": (IS_BAD * (5 + LOT), [0.0] * 100),
    "a price that bad items lack": (np.where(IS_BAD, np.nan, 90 + NOISE), ()),
    "a measurement made at the bench": (GAP, [""] * 100),
    "the same with a placeholder": (GAP, [0] * 100),
    "the row number of a file sorted by outcome": (IS_BAD.argsort().argsort(), ()),
    "a flag that no open item has": (SELF_TEST, ["pass"] * 100),
}


@pytest.mark.parametrize("case", [*READINGS, *LEAKS])
def test_readings_are_told_from_what_restates_the_verdict(case):
    assert is_a_leak(*(READINGS | LEAKS)[case]) == (case in LEAKS)


def test_an_admin_can_still_mark_a_measurement_as_made_afterwards():
    assert is_a_leak(GAP, said={"own": "afterwards"})


def test_a_fault_code_is_still_checked_once_such_items_have_verdicts(db):
    load_items(inspected(gap=np.where(LOT < 0.02, -999, NOISE + 2 * IS_BAD).round(3)))
    train()
    load_items([{"id": "A", "gap": -999, "hum": 0}])
    assert item("A").concern == "Its gap is far outside the usual range."


def test_so_is_a_fault_code_from_the_scanner(db):
    load_items([*history().to_dict("records"), {"id": "odd", "score": 9999, "outcome": "bad"}])
    configure(**COSTS)
    train()
    scanned(A=9999, B=SURE)
    assert decisions() == {"A": "check", "B": "sell"}


def test_a_column_that_has_only_just_appeared_does_not_send_everything_to_the_bench(db):
    load_items(inspected(gap=(NOISE + 2 * IS_BAD).round(3), damp=np.where(np.arange(SIZE) < 2, 40 + LOT, np.nan)))
    train()
    load_items([{"id": "A", "gap": -1, "hum": 0, "damp": 47}])
    assert item("A").chance > 0.9


@pytest.mark.parametrize("blank", [range(300), range(400, 500)], ids=["before it was fitted", "during an outage"])
def test_a_sensor_that_was_blank_for_a_time_must_still_be_read(db, blank):
    gap = np.where(np.isin(np.arange(SIZE), blank), np.nan, NOISE + 2 * IS_BAD).round(3)
    load_items(inspected(gap=gap, received_at=[hours(row / 10 - 100) for row in range(SIZE)]))
    train()
    load_items([{"id": "A", "hum": 0}])
    assert item("A").concern == "Its gap is blank."
    assert selectors.evidence()[0].scored_share > 0.8


def test_a_failed_rescan_takes_an_item_off_the_sell_list(scanner):
    scanned(A=SURE, B=SURE, C=SURE)
    load_items([{"id": "A", "score": "ERR"}, {"id": "B", "score": "ERR", "line": "2"}, {"id": "C", "line": "2"}])
    assert decisions() == {"A": "check", "B": "check", "C": "sell"}
    scanned(A=SURE + 1)
    assert decisions()["A"] == "sell"
