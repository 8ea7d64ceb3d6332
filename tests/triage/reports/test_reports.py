import pytest

from tests.helpers import csv_rows, perform_waiting_runs
from tests.triage.helpers import (
    HOPELESS,
    SURE,
    UNSURE,
    configure,
    gadgets,
    load_items,
    scanned,
    train,
)
from triage import selectors
from triage.demo import loading
from triage.ml import fitting
from triage.models import Item
from triage.reports.results import RealisedCosts

PAGES = ["", "items/", "items/?tab=all", "defects/", "tuning/", "results/", "replay/"]


def test_realised_cost_counts_checks_audits_and_returns_and_estimates_the_rest(scanner, api):
    configure(audit_share=0.2)
    rows = [{"id": f"N{number}", "score": [SURE, UNSURE, HOPELESS][number % 3]} for number in range(300)]
    answers = api.post("/api/v1/items/", rows).json()["results"]
    sold, audited_sold, recycled, audited_recycled = (
        [row["id"] for row in answers if (row["decision"], row["audit"]) == (decision, audit)]
        for decision in ("sell", "recycle")
        for audit in (False, True)
    )
    load_items({"id": name, "outcome": "bad" if n < 4 else "good"} for n, name in enumerate(audited_sold))
    load_items({"id": name, "outcome": "good" if n < 2 else "bad"} for n, name in enumerate(audited_recycled))
    load_items({"id": name, "outcome_source": "return"} for name in sold[:3])

    load_items({"id": row["id"], "outcome": "good"} for row in answers if row["decision"] == "check")

    inspections = 12 * (100 + len(audited_sold) + len(audited_recycled))
    scrapped = 50 * len(recycled) * 2 / len(audited_recycled)
    results = RealisedCosts.lately()
    assert results.promised == pytest.approx(selectors.in_force().promised)
    assert results.realised.value == pytest.approx((inspections + scrapped + 100 * 3) / 300)
    assert results.eventual.value == pytest.approx(
        (inspections + scrapped + 100 * len(sold) * 4 / len(audited_sold)) / 300
    )


def test_the_promise_is_not_judged_by_checks_alone_while_the_rest_wait_for_release(scanner, api, admin, client_of):
    api.post("/api/v1/items/", [{"id": f"C{number}", "score": UNSURE} for number in range(100)])
    scanned(**{f"S{number}": SURE for number in range(100)})
    client = client_of(admin)
    assert "too early to tell" in client.get("/triage/results/").text
    api.post("/api/v1/items/", [{"id": f"S{number}"} for number in range(100)])
    assert "which is in line with" in client.get("/triage/results/").text


def test_a_column_that_restates_the_verdict_does_not_stand_out_among_defects(inspector, client_of, monkeypatch):
    monkeypatch.setattr(fitting, "ROUNDS", (30,))
    rows = gadgets(400)[0]
    load_items(rows.assign(grade=rows["outcome"]))
    train()
    named = {group.attribute for group in client_of(inspector).get("/triage/defects/").context["groups"]}
    assert named & {"grade", "solder temperature"} == {"solder temperature"}


def test_the_defect_report_weights_audits_and_keeps_returns_out_of_its_rates(inspector, client_of):
    def some(size, line, outcome, source, reason=""):
        own = {"line": line, "outcome": outcome, "outcome_source": source, "defect_reason": reason}
        return [own | {"id": f"{line}{source}{reason}{number}"} for number in range(size)]

    load_items(
        some(30, "A", "bad", "check", "Dent") + some(10, "A", "bad", "check", "DENT") + some(60, "A", "good", "check")
    )
    load_items(some(18, "B", "good", "audit") + some(500, "B", "bad", "return", "<b>Rust"))
    client = client_of(inspector)
    by_reason = csv_rows(client.get("/triage/defects/?format=reasons"))
    assert [(row["reason"].lower(), row["found"], row["returned"], row["rate"]) for row in by_reason] == [
        ("dent", "40", "0", "0.04"),
        ("<b>rust", "0", "500", "0"),
    ]
    page = client.get("/triage/defects/")
    assert [(group.attribute, group.value, group.rate.value) for group in page.context["groups"]] == [
        ("line", "A", 0.4)
    ]
    assert "<b>Rust" not in page.text


@pytest.mark.parametrize("page", PAGES)
def test_every_page_and_export_works_on_an_empty_installation(admin, client_of, page):
    client = client_of(admin)
    assert client.get(f"/triage/{page}").status_code == 200
    assert not page or csv_rows(client.get(f"/triage/{page.partition('?')[0]}?format=csv")) == []


def test_the_demo_factory_has_a_quarter_defective_and_fills_every_page(admin, client_of, monkeypatch):
    monkeypatch.setattr(fitting, "ROUNDS", (30,))
    monkeypatch.setattr(loading, "DAYS_CHECKED_IN_FULL", 8)
    monkeypatch.setattr(loading, "DAYS_OF_TRIAGE", 7)
    loading.prepare(lambda message, share=None: None)
    perform_waiting_runs()
    assert gadgets(20_000)[1]["is_bad"].mean() == pytest.approx(0.25, abs=0.01)
    assert selectors.for_the_bench(selectors.in_force()).count() > 5
    assert Item.objects.filter(outcome_source="return").exists()
    assert not loading.catch_up()
    client = client_of(admin)
    assert all(client.get(f"/triage/{page}").status_code == 200 for page in PAGES)
    assert "Triage would have cost" in client.get("/triage/replay/").text
    assert len(csv_rows(client.get("/triage/items/?tab=all&format=csv"))) == Item.objects.count()


def returned(*names, reason="Rust"):
    load_items({"id": name, "outcome_source": "return", "defect_reason": reason} for name in names)


def test_a_return_of_an_item_that_was_judged_good_keeps_its_reason_and_is_among_the_defects(
    scanner, api, admin, client_of
):
    api.post("/api/v1/items/", {"id": "A", "score": UNSURE})
    load_items([{"id": "A", "outcome": "good"}])
    returned("A")
    rows = client_of(admin).get("/triage/defects/").context["reasons"]
    assert [(row.found, row.returned) for row in rows if row.reason == "Rust"] == [(0, 1)]
    assert api.get("/api/v1/items/A/").json()["return_reason"] == "Rust"
    assert RealisedCosts.lately().weeks["returns"].sum() == 1


@pytest.mark.parametrize("decided", [[], ["Sold"]], ids=["before any decision", "beside decisions"])
def test_returns_that_belong_to_no_final_decision_are_named(scanner, api, admin, client_of, decided):
    scanned(Undecided=SURE)
    for name in decided:
        api.post("/api/v1/items/", {"id": name, "score": SURE})
    returned("Undecided", "Stranger", *decided)
    page = client_of(admin).get("/triage/results/")
    assert "2 returned items were not decided here" in page.text
    assert [name in page.text for name in (">Undecided<", ">Stranger<", ">Sold<")] == [True, True, False]


def test_an_unmarked_outcome_of_an_item_that_was_sold_unchecked_is_no_sample_and_a_bad_one_is_a_return(scanner, api):
    api.post("/api/v1/items/", [{"id": name, "score": SURE} for name in "AB"])
    load_items([{"id": "A", "outcome": "bad"}, {"id": "B", "outcome": "good"}])
    stored = Item.objects.filter(reference__in="AB").order_by("reference")
    assert list(stored.values_list("outcome_source", "weight")) == [("return", 0), ("", 0)]
    assert RealisedCosts.lately().weeks["returns"].sum() == 1


def test_an_item_counts_as_checked_only_once_it_has_been(scanner, api):
    api.post("/api/v1/items/", [{"id": name, "score": UNSURE} for name in "ABCD"])
    load_items([{"id": "A", "outcome": "good"}])
    results = RealisedCosts.lately()
    assert results.weeks["checked"].sum() == 1
    assert (results.weeks["waiting"].sum(), results.realised.value, results.eventual.value) == (3, 12 / 4, 12)
