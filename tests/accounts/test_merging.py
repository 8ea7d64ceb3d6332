"""A page that was left open saves only what its user changed."""

import pytest
from bs4 import BeautifulSoup
from django.contrib import admin as django_admin
from django.test import RequestFactory

from accounts.models import ApiKey, Role, User
from queueing.engine import selectors
from queueing.engine.models import Alert, Rule
from queueing.engine.rules import rulebook
from queueing.leads.models import LeadSettings
from queueing.orders.models import Assignee, OrderRule, OrderSettings
from queueing.orders.queue import orders
from tests.helpers import at_once, command, form_of, load_orders, program
from tests.queueing.engine.rules.test_rules import RULES, add_rule

SETTINGS = "/admin/orders/ordersettings/1/change/"
CLASH = "somebody else changed this to"


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def opened(client, url):
    return form_of(client.get(url), "#content form[method=post]")


def an_alert():
    return Alert.objects.create(name="Urgent", queue="orders", threshold=40, webhook="http://127.0.0.1/hook")


def an_assignee():
    load_orders([{"id": "Desk 1", "capacity": 3}], kind="assignees")
    return Assignee.objects.get()


def a_key():
    program(User.objects.get(), jobs=["orders"])
    return ApiKey.objects.get()


PAGES = {
    "settings": (OrderSettings.current, {"move_hours": 5}, {"claim_hours": 2}),
    "a switch": (OrderSettings.current, {"retrain_nightly": False}, {"claim_hours": 2}),
    "alert": (an_alert, {"threshold": 55}, {"name": "Very urgent"}),
    "assignee": (an_assignee, {"capacity": 9}, {"skills": "PDF"}),
    "rule": (lambda: OrderRule.objects.filter(queue="orders").first(), {"weight": 3}, {"name": "Renamed"}),
    "person": (lambda: User.objects.create_user("sam", roles=[Role.SALES]), {"is_active": False}, {"name": "Sam"}),
    "key": (a_key, {"jobs": ["leads", "tickets"]}, {"name": "Web shop"}),
}


@pytest.mark.parametrize("page", PAGES)
def test_two_admins_who_change_different_fields_both_keep_their_work(client, page):
    make, first, second = PAGES[page]
    row = make()
    url = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
    forms = [opened(client, url), opened(client, url)]
    for form, changes in zip(forms, (first, second), strict=True):
        sent = {name: value for name, value in (form | changes).items() if value is not False}
        assert client.post(url, sent).status_code == 302
    stored = type(row)._base_manager.get(pk=row.pk)
    assert {name: getattr(stored, name) for name in first | second} == first | second


def test_a_real_clash_keeps_the_typing_shows_both_values_and_yields_to_a_second_save(client):
    mine = opened(client, SETTINGS) | {"move_hours": 7, "claim_hours": 2}
    command("configure", "orders", "move_hours=5", "flagged_rows=9")
    page = client.post(SETTINGS, mine)
    assert f"{CLASH} “5”. Yours is “7”" in page.text
    assert (OrderSettings.current().move_hours, OrderSettings.current().claim_hours) == (5, 8)

    again = form_of(page, "#content form")
    assert (again["move_hours"], again["claim_hours"], again["flagged_rows"]) == ("7", "2", "9")
    client.post(SETTINGS, again)
    settings = OrderSettings.current()
    assert (settings.move_hours, settings.claim_hours, settings.flagged_rows) == (7, 2, 9)


def test_the_same_change_by_both_is_no_clash(client):
    mine = opened(client, SETTINGS) | {"move_hours": "5.0"}
    command("configure", "orders", "move_hours=5")
    assert client.post(SETTINGS, mine).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_two_saves_at_the_same_moment_both_count(admin, client_of):
    alert = an_alert()
    url = f"/admin/engine/alert/{alert.pk}/change/"

    def saving(**change):
        client = client_of(admin)
        typed = opened(client, url) | change
        return lambda: client.post(url, typed).status_code

    for number in range(5):
        assert at_once(saving(name=f"Name {number}"), saving(threshold=number)) == [302, 302]
        assert Alert.objects.values_list("name", "threshold").get() == (f"Name {number}", number)


def test_every_admin_page_that_edits_carries_what_it_showed(admin):
    request = RequestFactory().get("/")
    request.user = admin
    editing = [own for own in django_admin.site._registry.values() if own.has_change_permission(request)]
    forms = [own.get_form(request, own.model(), change=True) for own in editing if own.model._meta.app_label != "axes"]
    assert len(forms) >= 15
    assert [form for form in forms if not hasattr(form, "edited")] == []


def test_two_admins_who_edit_different_rules_in_the_list_both_keep_their_typing(client):
    forms = [form_of(client.get(RULES), "#changelist-form") | {"_save": "Save"} for _ in range(2)]
    client.post(RULES, forms[0] | {"form-0-weight": 71})
    client.post(RULES, forms[1] | {"form-1-weight": 72})
    assert [rule["weight"] for rule in selectors.rules(orders)[:2]] == [71, 72]


def test_typing_in_a_rule_that_was_deleted_is_named_and_the_other_rows_keep_their_places(client):
    first, second, *_ = Rule.objects.filter(queue="orders")
    mine = form_of(client.get(RULES), "#changelist-form") | {"_save": "Save", "form-0-weight": 71, "form-1-weight": 72}
    client.post(client.get(f"{RULES}{first.pk}/delete/").url, {"post": "yes"})
    page = client.post(RULES, mine)
    assert "somebody deleted the row in which you entered Weight “71”" in page.text
    row = BeautifulSoup(page.text, "html.parser").find("a", string=second.name).find_parent("tr")
    assert row.select_one(".field-weight input")["value"] == "72"

    assert client.post(RULES, form_of(page, "#changelist-form") | {"_save": "Save"}).status_code == 302
    assert selectors.rules(orders)[0] == second.as_data() | {"weight": 72}


@pytest.mark.parametrize("meanwhile", [{"weight": 9}, {"conditions-0-value": "Word"}], ids=["weight", "condition"])
def test_a_rules_page_can_still_be_saved_after_somebody_has_gone_back_in_the_history(client, six_orders, meanwhile):
    add_rule(client, 100)
    edition, url = rulebook.latest(orders), f"{RULES}{Rule.objects.last().pk}/change/"
    client.post(url, opened(client, url) | meanwhile)
    mine = opened(client, url) | {"name": "Renamed"}
    client.post(f"{RULES}editions/", {"restore": edition.pk, "edition": rulebook.latest(orders).pk})
    assert client.post(url, mine).status_code == 302
    assert selectors.rules(orders)[-1] == edition.rules[-1] | {"name": "Renamed"}


def test_a_choice_of_threshold_does_not_silently_replace_a_colleagues(client):
    command("configure", "leads", "conversions_given_up=0.05")
    mine = {"value": 10, "shown": "give up at most 2% of conversions"}
    page = client.post("/leads/workable/", mine, follow=True).text
    assert f"{CLASH} “give up at most 5% of conversions”. Yours is “give up at most 10% of conversions”" in page
    assert LeadSettings.current().conversions_given_up == 0.05
