import numpy as np
import pandas as pd
import pytest

from accounts.models import AuditEntry
from core.columns import Columns
from queueing.engine import selectors
from queueing.engine.models import Rule
from queueing.engine.ranking import conditions
from queueing.engine.rules import rulebook
from queueing.orders.queue import orders
from scoring.registry.apps import set_up_jobs
from tests.helpers import at_once, form_of, listed, reasons

RULES = "/admin/orders/orderrule/"
VALUES = ["PDF", "latex", "Reno, NV", "3.0", "003", "12", None]


def add_rule(client, weight, attribute="format", operator="is", value="PDF, LaTeX", signal="", to="add"):
    fields = {"name": "Hard format", "weight": weight, "signal": signal, "enabled": "on"}
    condition = {
        "TOTAL_FORMS": 1,
        "INITIAL_FORMS": 0,
        "0-attribute": attribute,
        "0-operator": operator,
        "0-value": value,
    }
    return client.post(f"{RULES}{to}/", fields | {f"conditions-{name}": cell for name, cell in condition.items()})


@pytest.mark.parametrize(
    ("operator", "value", "expected"),
    [
        ("is", "pdf, LaTeX", ["PDF", "latex"]),
        ("is", "Reno, NV", ["Reno, NV"]),
        ("is", "3", ["3.0"]),
        ("is_not", "PDF, latex, 3, 12", ["Reno, NV", "003", None]),
        ("contains", "TEX, nv", ["latex", "Reno, NV"]),
        ("contains", ".*", []),
        ("at_least", "4", ["12"]),
        ("at_most", "3", ["3.0", "003"]),
        ("blank", "", [None]),
        ("filled", "", VALUES[:-1]),
        ("is", "__import__('os').getpid()", []),
    ],
)
def test_what_each_condition_matches(operator, value, expected):
    passes = conditions.Test("x", operator, value).passes(
        None, Columns.from_frame(pd.DataFrame({"x": VALUES}, dtype="category"))
    )
    assert [cell for cell, passed in zip(VALUES, passes, strict=True) if passed] == expected


def test_an_attribute_that_no_open_item_has_is_blank():
    assert conditions.Test("x", "blank", "").passes(
        None, Columns.of_text(np.arange(1), [{"y": "a"}], ["y"])
    ).tolist() == [True]


@pytest.mark.parametrize(("weight", "expected", "effect"), [(100, "BDFACE", "Raised"), (-100, "ACEBDF", "Lowered")])
def test_a_rule_added_in_the_admin_applies_at_once(six_orders, admin, client_of, weight, expected, effect):
    assert listed() == "ABCDEF"
    add_rule(client_of(admin), weight)
    assert (listed(), reasons("B")[0]) == (expected, f"{effect} by the rule “Hard format”")
    assert AuditEntry.objects.get().details == {"change": f"added Hard format at {weight}"}


def test_an_exception_can_cancel_a_signal_for_some_orders(six_orders, admin, client_of):
    add_rule(client_of(admin), -10, signal="used", value="Word")
    assert listed() == "ABDCFE"


def test_deleting_a_rule_applies_at_once(six_orders, admin, client_of):
    client = client_of(admin)
    add_rule(client, 100)
    assert "3 of 6" in client.get(RULES).text
    client.post(client.get(f"{RULES}{Rule.objects.last().pk}/delete/").url, {"post": "yes"})
    assert (listed(), AuditEntry.objects.first().details["change"]) == ("ABCDEF", "deleted Hard format")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"weight": "nan"}, "Enter a number"),
        ({"weight": 1e9}, "less than or equal to 1000"),
        ({"weight": 1, "signal": "os.system"}, "Select a valid choice"),
        ({"weight": 1, "attribute": "colour"}, "Select a valid choice"),
        ({"weight": 1, "operator": "at_least", "value": "many"}, "Enter a number, such as"),
        ({"weight": 1, "value": "1,500"}, "without commas"),
        ({"weight": 1, "value": ""}, "Enter a value"),
    ],
)
def test_a_rule_that_makes_no_sense_is_not_saved(six_orders, admin, client_of, fields, cause):
    assert cause in add_rule(client_of(admin), **fields).text
    assert not Rule.objects.filter(name="Hard format").exists()


def test_with_every_rule_deleted_the_earliest_deadline_is_first_and_none_comes_back(six_orders):
    Rule.objects.all().delete()
    set_up_jobs()
    assert (listed(), reasons("A"), Rule.objects.count()) == ("ABCDEF", ["Nothing raises it yet"], 0)


def as_opened(client):
    return form_of(client.get(RULES), "#changelist-form") | {"_save": "Save"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("rows", "saved"), [((0, 1), [77, 88]), ((0, 0), None)], ids=["two rules", "one rule"])
def test_two_admins_who_save_at_once_cannot_silently_overwrite_each_other(admin, client_of, rows, saved):
    def saving(row, weight):
        client = client_of(admin)
        typed = as_opened(client) | {f"form-{row}-weight": weight}
        return lambda: client.post(RULES, typed, follow=True).text

    pages = at_once(saving(rows[0], 77), saving(rows[1], 88))
    weights = list(Rule.objects.filter(weight__in=[77, 88]).values_list("weight", flat=True))
    assert sum("somebody else changed this" in page for page in pages) == (0 if saved else 1)
    assert weights in ([saved] if saved else [[77], [88]])


def test_going_back_restores_a_deleted_rule_with_its_conditions(six_orders, admin, client_of):
    add_rule(client := client_of(admin), 100)
    edition, rules = rulebook.latest(orders), selectors.rules(orders)
    client.post(client.get(f"{RULES}{rules[-1]['id']}/delete/").url, {"post": "yes"})
    assert listed() == "ABCDEF"
    client.post(f"{RULES}editions/", {"restore": edition.pk, "edition": rulebook.latest(orders).pk})
    assert (selectors.rules(orders), listed()) == (rules, "BDFACE")


def test_a_new_rule_is_previewed_without_being_saved(six_orders, admin, client_of):
    preview = add_rule(client_of(admin), 100, to="preview").context["preview"]
    assert ([shift.name.reference for shift in preview.top], listed()) == (list("BDFACE"), "ABCDEF")


def test_leaving_everything_out_of_training_is_refused(db, admin, client_of):
    fields = {"name": "All", "weight": 0, "excludes": "on", "conditions-TOTAL_FORMS": 0, "conditions-INITIAL_FORMS": 0}
    assert "leave everything out" in client_of(admin).post(f"{RULES}add/", fields).text


@pytest.mark.parametrize(("changed", "remaining"), [(0, 1), (1, 0)], ids=["the same rule", "another"])
def test_one_rules_page_is_out_of_date_only_if_that_rule_has_changed(db, admin, client_of, changed, remaining):
    client, first = client_of(admin), Rule.objects.first().pk
    confirmation = client.get(f"{RULES}{first}/delete/").url
    client.post(RULES, as_opened(client) | {f"form-{changed}-weight": 77})
    client.post(confirmation, {"post": "yes"})
    assert Rule.objects.filter(pk=first).count() == remaining
