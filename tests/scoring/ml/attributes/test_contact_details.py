"""No job's model reads contact details unless somebody has chosen so, whatever their role."""

import numpy as np
import pandas as pd
import pytest

from intake import attributes
from queueing.leads import simulation
from queueing.leads.models import Lead
from queueing.leads.queue import leads
from recommender.shipments import matchers
from scoring.ml.attributes.contact_details import details_in
from tests import helpers
from tests.recommender import freight
from tests.triage import helpers as triage

HOLDS_EMAILS = "It holds email addresses, and contact details are not used."


def held(name, pattern):
    return details_in(pd.Series([pattern.format(n=n) for n in range(10)], name=name))


@pytest.mark.parametrize(
    ("name", "pattern", "details"),
    [
        ("who", "ana{n}@example.com", "email addresses"),
        ("who", "Ana <ana{n}@example.com>; ben@example.com", "email addresses"),
        ("where", "https://example.com/{n}", "web addresses"),
        ("where", "www.example{n}.com", "web addresses"),
        ("reach", "+44 7700 90012{n}", "phone numbers"),
        ("reach", "(202) 555-010{n} x12", "phone numbers"),
        ("phone_number", "0770090012{n}", "phone numbers"),
        ("Phone (work)", "2212345{n}", "phone numbers"),
        ("DriverPhone", "202555010{n}", "phone numbers"),
        ("Agent mobile", "020 7946 000{n}", "phone numbers"),
    ],
)
def test_contact_details_are_known_by_their_values(name, pattern, details):
    assert held(name, pattern) == details


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("account", "0012345678{n}"),
        ("part", "202-555-010{n}"),
        ("zip", "02134-123{n}"),
        ("change", "+1234567.890{n}"),
        ("change", "+2 500 00{n}"),
        ("balance", "(1234567890{n})"),
        ("phone_id", "1234567890{n}"),
        ("mobile_bytes", "1234567890{n}"),
        ("Visits by mobile", "250000{n}"),
        ("Last phone", "2026-03-1{n}"),
        ("Phone", "{n}"),
        ("package", "react@18.2.{n}"),
    ],
)
def test_numbers_and_codes_are_not_taken_for_them(name, pattern):
    assert held(name, pattern) == ""


def test_a_placeholder_in_most_rows_does_not_hide_them():
    assert details_in(pd.Series(["none"] * 90 + ["a@example.com", "b@example.com"] * 5)) == "email addresses"


def test_a_model_of_orders_reads_them_only_while_an_admin_says_so(db):
    rows = helpers.history()
    helpers.load_orders(rows.assign(contact=rows.pop("kind of job") + "@example.com").drop(columns="words"))
    assert helpers.train().version.figures["left_out"] == {"contact": HOLDS_EMAILS}
    attributes.say_when_known("orders", "contact", "start")
    assert helpers.train().version.figures["used"] == ["contact"]


def test_a_model_that_reads_them_gives_way_to_a_weaker_one(db):
    rows = helpers.history(3000)
    is_late = rows.completed_at > rows.due_at
    is_marked = np.random.default_rng(1).random(len(rows)) < np.where(is_late, 0.8, 0.1)
    helpers.load_orders(rows.assign(contact=np.where(is_marked, "a@example.com", "b@example.com")))
    attributes.say_when_known("orders", "contact", "start")
    assert "contact" in helpers.train().version.figures["used"]
    attributes.say_when_known("orders", "contact", "")
    retrained = helpers.train()
    assert (retrained.serves, "contact" in retrained.version.figures["used"]) == (True, False)


def test_a_model_of_leads_does_not_read_them(db):
    helpers.load_simulated(leads, simulation.day_of, days=100)
    ids = Lead.objects.values_list("reference", flat=True)
    helpers.load_orders([{"id": name, "contact": f"{n % 4}@example.com"} for n, name in enumerate(ids)], "leads")
    assert helpers.trained(leads).figures["left_out"]["contact"] == HOLDS_EMAILS


def test_triage_reads_neither_them_nor_what_an_admin_keeps_out(db):
    random = np.random.default_rng(0)
    reading = random.normal(size=400).round(2)
    is_bad = reading + random.normal(size=400) > 1
    rows = {"id": range(400), "reading": reading, "age": reading * 2, "outcome": np.where(is_bad, "bad", "good")}
    triage.load_items(pd.DataFrame(rows).assign(seller=np.resize(["a@example.com", "b@example.com"], 400)))
    attributes.keep_from_models("triage", ["age"])
    figures = triage.train().version.figures
    assert (figures["used"], figures["leaks"]) == (["reading"], {})
    assert figures["left_out"] == {"seller": HOLDS_EMAILS, "age": "An admin has kept it out of models."}


def test_loads_are_matched_neither_on_them_nor_on_what_an_admin_keeps_out(db):
    freight.post(*(freight.shipment(f"L{n}", desk=f"{n % 2}@example.com", cargo="Hay", dock="A") for n in range(4)))
    attributes.keep_from_models("shipments", ["dock"])
    screened = matchers.screened()
    assert (screened.layout.categories, screened.leaks) == (("cargo",), {})
    assert screened.left_out == {"desk": HOLDS_EMAILS, "dock": "An admin has kept it out of models."}
