import json
import re

import numpy as np
import pandas as pd
import pytest

from accounts.models import Ability, AuditEntry, Role
from core.refusal import Refusal
from intake.storing import revisions
from tests.helpers import command, csv_rows, hours, person, program
from tests.triage.helpers import (
    COSTS,
    HOPELESS,
    SURE,
    UNSURE,
    configure,
    decided,
    decisions,
    history,
    item,
    load_items,
    scanned,
    train,
)
from triage import selectors
from triage.bench import services
from triage.items import deciding


def test_with_no_model_or_no_costs_everything_is_checked(db):
    load_items(history())
    scanned(A=SURE)
    assert decided() == {"A": {"score": "", "decision": "check", "audit": "false"}}
    train()
    assert (decisions(), float(decided()["A"]["score"])) == ({"A": "check"}, pytest.approx(0.97, abs=0.03))
    configure(bad_sold=100, good_recycled=50)
    assert decisions() == {"A": "check"}
    configure(check=12)
    assert decisions() == {"A": "sell"}


def test_decide_follows_todays_settings_and_changes_nothing(scanner):
    scanned(A=SURE, B=UNSURE, C=HOPELESS)
    before = revisions.current("triage")
    assert decisions() == {"A": "sell", "B": "check", "C": "recycle"}
    assert revisions.current("triage") == before
    configure(check=0.01)
    assert set(decisions().values()) == {"check"}


def test_under_a_cap_the_cost_of_checking_may_be_unknown(scanner):
    load_items(history(500, "N").drop(columns="outcome"))
    configure(check="", max_checked=0.2)
    assert list(decisions().values()).count("check") == pytest.approx(100, abs=5)


def test_the_three_bands_are_found_from_a_file(load):
    random = np.random.default_rng(0)
    bands = [(348, 298), (666, 135), (986, 67)]
    is_bad = np.concatenate([random.permutation(np.arange(size) < bad) for size, bad in bands])
    rows = pd.DataFrame({"id": range(2000), "score": np.repeat([10, 20, 30], [348, 666, 986])})
    load(rows.assign(outcome=np.where(is_bad, "bad", "good")), kind="items")
    configure(**COSTS | {"audit_share": 0})
    train()
    thresholds = selectors.in_force()
    assert (thresholds.promised, thresholds.share_checked) == pytest.approx((8.61, 0.333), abs=0.02)


def test_a_blank_unreadable_or_wild_score_is_loaded_and_checked(scanner, load):
    load("id,score\nA,97\nB,\nC,ERR\nD,9999\nE,inf\n", kind="items")
    assert decisions() == {"A": "sell", "B": "check", "C": "check", "D": "check", "E": "check"}
    assert item("C").concern == "Its scanner score is unreadable."
    load("id,score\nC,98\n", kind="items")
    assert decisions()["C"] == "sell"


def test_an_unreadable_score_does_not_excuse_the_rest_of_its_row(db, load):
    with pytest.raises(Refusal, match="neither good nor bad"):
        load("id,score,outcome\nA,ERR,maybe\n", kind="items")


def test_a_share_of_automatic_decisions_is_audited_and_always_the_same_ones(scanner):
    load_items({"id": f"N{number}", "score": SURE if number % 2 else UNSURE} for number in range(2000))
    configure(audit_share=0.1)
    audited = {name: row["decision"] for name, row in decided().items() if row["audit"] == "true"}
    assert (len(audited), set(audited.values())) == (pytest.approx(100, abs=25), {"sell"})
    waiting = set(selectors.for_the_bench(selectors.in_force()).values_list("reference", flat=True))
    assert audited.keys() <= waiting
    assert len(waiting) + selectors.to_release(selectors.in_force(), "sell").count() == 2000


def test_the_api_answers_with_a_decision_that_is_final(scanner, api):
    answer = api.post("/api/v1/items/", {"id": "A", "score": SURE})
    assert (answer.status_code, answer.json()["decision"], answer.json()["audit"]) == (201, "sell", False)
    configure(check=0.01)
    assert api.post("/api/v1/items/", {"id": "A", "score": HOPELESS}).json()["decision"] == "sell"
    assert decisions() == {"A": "sell"}
    assert [row["id"] for row in api.get("/api/v1/triage/decisions/").json()["results"]] == ["A"]
    assert api.get("/api/v1/triage/decisions/", {"since": hours(1)}).json()["count"] == 0


def test_a_batch_is_answered_in_order_and_history_gets_no_decision(scanner, api):
    rows = [{"id": "C", "score": HOPELESS}, {"id": "B", "score": "ERR"}, {"id": "A", "score": SURE, "outcome": "good"}]
    results = api.post("/api/v1/items/", rows).json()["results"]
    assert [row["decision"] for row in results] == ["recycle", "check", None]


def test_the_api_checks_everything_on_an_empty_installation(api):
    answer = api.post("/api/v1/items/", {"id": "A", "score": SURE}).json()
    assert (answer["decision"], answer["chance_good"], answer["concern"]) == ("check", None, "There is no model yet.")


def test_reading_an_item_makes_nothing_final(scanner, admin):
    scanned(A=SURE)
    answer = program(admin, [Ability.READ]).get("/api/v1/items/A/").json()
    assert (answer["decision"], answer["provisional"], item("A").decided_at) == (None, "sell", None)


def test_an_answer_can_be_sent_back_as_it_came(scanner, api):
    answer = api.post("/api/v1/items/", {"id": "A", "score": SURE, "line": "North"}).json()
    assert api.post("/api/v1/items/", answer).json() == answer


def test_the_api_lists_thresholds(scanner, api):
    newest = api.get("/api/v1/triage/thresholds/").json()["results"][0]
    assert (newest["recycle_below"], newest["sell_from"]) == pytest.approx((0.24, 0.88), abs=0.02)
    assert api.get("/api/v1/triage/decisions/", {"since": "0001-01-01"}).status_code == 400


def test_releasing_reports_each_row_that_was_no_longer_on_the_list(scanner, admin, inspector):
    scanned(A=SURE, B=SURE, C=SURE, D=SURE)
    deciding.release(admin, "sell", [item("B").pk])
    services.take(inspector, "C")
    scanned(D=UNSURE)
    assert deciding.release(admin, "sell", [item(name).pk for name in "ABCD"]) == (
        1,
        {"B": "It was already released to sell.", "C": "An inspector has it.", "D": "It now goes to the bench."},
    )
    configure(check=0.01)
    assert decisions() == {"A": "sell", "B": "sell", "C": "check", "D": "check"}
    assert AuditEntry.objects.filter(action="Released to sell").first().details == {"ids": ["A"]}


def test_releasing_all_releases_only_what_was_shown(scanner, inspector, client_of):
    scanned(A=SURE)
    client = client_of(inspector)
    shown = client.get("/triage/items/").context
    form = {"decision": "sell", "everything": "on", "thresholds": shown["thresholds"].pk, "revision": shown["revision"]}
    scanned(B=SURE)
    assert "Released 1 item to sell" in client.post("/triage/items/release/", form, follow=True).text
    assert (item("A").decision, item("B").decision) == ("sell", "")
    configure(check=13)
    assert "thresholds have changed" in client.post("/triage/items/release/", form, follow=True).text


def test_lists_and_exports_show_inspectors_no_score(scanner, inspector, client_of):
    scanned(**{"=A": SURE})
    client = client_of(inspector)
    [row] = csv_rows(client.get("/triage/items/?format=csv"))
    assert (row["id"], {"score", "chance_good"} & row.keys()) == ("'=A", set())
    assert "Chance good" not in client.get("/triage/items/").text
    assert client.get("/triage/items/?tab=check").status_code == 404


def test_the_replay_costs_every_policy_on_verdicts_that_it_did_not_see(db):
    load_items(history(1500))
    with pytest.raises(Refusal, match="needs the costs"):
        command("backtest", "triage")
    configure(**COSTS)
    result = json.loads(command("backtest", "triage", "--json"))
    assert (result["learned_from"], result["judged_on"], selectors.publication()) == (1050, 450, None)
    assert result["cost_per_item"] == pytest.approx(
        {"recommended": 9.84, "all_three": 9.84, "check_all": 12, "sell_recycle": 16.7, "sell_check": 11.3}
        | {"check_recycle": 10.6, "at_effort": 15.6, "sell_all": 50},
        rel=0.15,
    )


def test_a_dated_history_is_replayed_in_order(db):
    load_items(
        pd.concat([history().assign(received_at=hours(-100)), history(200, "N", 0.4).assign(received_at=hours(-50))])
    )
    configure(**COSTS)
    own = json.loads(command("backtest", "triage", "--json"))["policies"][0]
    assert own["cost"] > own["promised"] + 2


def test_a_manager_reads_items_and_results_with_no_controls(scanner, inspector, client_of):
    scanned(A=SURE, B=UNSURE)
    services.judge(inspector, services.take(inspector, "B").pk, "bad", "Rust")
    manager = client_of(person("manager", Role.MANAGER))
    pages = {
        "items/": f"{item('A').chance:.1%}",
        "items/?tab=verdicts": "Bad: Rust",
        f"items/{item('B').pk}/": f"Found bad by {inspector}",
        "defects/": "Rust",
        "results/": "too early to tell",
        "replay/": "An admin can run one",
    }
    for address, words in pages.items():
        page = manager.get(f"/triage/{address}").text.partition("<main")[2]
        assert words in page
        assert re.findall("<button|checkbox|/tuning/", page) == []
