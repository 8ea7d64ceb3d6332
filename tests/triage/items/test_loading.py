import pytest

from core.refusal import Refusal
from tests.helpers import hours
from tests.triage.helpers import (
    SURE,
    UNSURE,
    an_id,
    configure,
    item,
    load_items,
    scanned,
    set_up_scanner,
)
from triage.bench import services


def judged(inspector, name, outcome, reason=""):
    services.judge(inspector, services.take(inspector, name).pk, outcome, reason)


def test_tomorrows_export_does_not_undo_a_verdict(load, inspector):
    load("id,score,outcome\nA,50,\nB,50,\n", kind="items")
    judged(inspector, "A", "bad", "Damaged")
    judged(inspector, "B", "good")
    load("id,score,outcome\nA,51,good\nB,51,\n", kind="items")
    assert [(own.outcome, own.defect_reason, own.score) for own in map(item, "AB")] == [
        ("bad", "Damaged", 51),
        ("good", "", 51),
    ]


def test_a_file_loaded_twice_changes_nothing(load):
    content = "id,score,outcome,outcome_source\nA,ERR,,\nB,1,Pass,Check\nC,2,,returned\n"
    load(content, kind="items")
    assert "0 added, 0 changed, 3 unchanged" in load(content, kind="items")
    assert [(item(name).outcome, item(name).weight) for name in "ABC"] == [("", 0), ("good", 1), ("bad", 0)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,", "neither good nor bad"),
        ("bad,guess", "neither check, audit nor return"),
        ("good,return", "a return is bad"),
    ],
)
def test_an_outcome_that_is_unclear_is_refused(load, row, cause):
    with pytest.raises(Refusal, match=cause):
        load(f"id,outcome,outcome_source\nA,{row}\n", kind="items")


def test_verdicts_on_earlier_days_are_news_though_the_file_stops_earlier(load):
    load([{"id": "A", "received_at": hours(-50)}, {"id": "B", "received_at": hours(-1)}], kind="items")
    load([{"id": "A", "received_at": hours(-50), "outcome": "bad"}], kind="items")
    assert item("A").outcome == "bad"


def test_an_older_file_fills_in_an_outcome_but_replaces_none(load):
    load("id,outcome\nA,\nB,good\n", kind="items")
    load("id,outcome\nA,bad\nB,bad\n", kind="items", saved=10**9)
    assert (item("A").outcome, item("B").outcome) == ("bad", "good")


def test_a_return_is_never_a_sampled_verdict_and_replaces_none(scanner, api):
    api.post("/api/v1/items/", [{"id": "A", "score": SURE}, {"id": "B", "score": UNSURE}])
    load_items([{"id": "B", "outcome": "good", "outcome_source": "check"}])
    load_items({"id": name, "outcome": "bad", "outcome_source": "return"} for name in "AB")
    assert [(own.outcome, own.weight, bool(own.returned_at)) for own in map(item, "AB")] == [
        ("bad", 0, True),
        ("good", 1, True),
    ]


def test_an_audit_keeps_the_weight_of_the_share_that_it_was_drawn_at(scanner, api):
    configure(audit_share=0.1)
    name = an_id(audited_at=0.1)
    assert api.post("/api/v1/items/", {"id": name, "score": SURE}).json()["audit"]
    configure(audit_share=0.5)
    assert api.post("/api/v1/items/", {"id": name, "outcome": "good"}).json()["outcome_source"] == "audit"
    assert item(name).weight == 10


def test_a_files_audits_count_at_the_share_in_force_when_they_are_first_learned_from(db):
    load_items([{"id": "A", "score": SURE, "outcome": "good", "outcome_source": "audit"}])
    set_up_scanner(audit_share=0.05)
    configure(audit_share=0.5)
    assert item("A").weight == 20


def test_an_outcome_from_a_file_takes_an_item_off_the_bench(scanner, inspector):
    scanned(A=UNSURE, B=UNSURE)
    key = services.take(inspector, "A").pk
    load_items({"id": name, "outcome": "bad"} for name in "AB")
    assert (services.take_next(inspector), item("B").decision) == (None, "check")
    with pytest.raises(Refusal, match=r"A has already been found bad\."):
        services.judge(inspector, key, "good")
