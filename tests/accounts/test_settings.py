"""Django admin, as the product's own Settings."""

import pytest
from axes.models import AccessAttempt
from bs4 import BeautifulSoup
from django.contrib import admin as django_admin

from accounts.admin.audit_log import in_words
from accounts.models import ApiKey, Role
from queueing.orders.models import Assignee
from tests.helpers import PASSWORD, csv_rows, form_of, header_of, load_events, load_orders, order, person, program

pytestmark = pytest.mark.django_db


@pytest.fixture
def boss(admin, client_of):
    return client_of(admin)


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def test_every_page_says_what_it_is_for():
    assert [page for page in django_admin.site._registry.values() if not page.summary.endswith(".")] == []


def test_every_list_and_form_has_the_products_header_and_none_of_djangos_styles(boss):
    lists = [link["href"] for link in soup(boss.get("/admin/")).select("main a[href^='/admin/']")]
    pages = [boss.get(url, follow=True) for url in lists]
    pages += [boss.get(link["href"]) for page in pages for link in soup(page).select("main a[href*='/add/']")]
    assert len(pages) > 25
    for page in pages:
        assert header_of(page)[-1] == "Settings"
        assert len(soup(page).select("h1")) == len(soup(page).select(".top nav [aria-current]")) == 1
        assert "admin/css" not in page.text


@pytest.mark.parametrize(
    ("url", "section", "tab"),
    [
        ("/admin/tickets/ticketrule/add/", "Tickets", "Rules"),
        ("/admin/engine/target/?queue=tickets", "Tickets", "Targets"),
        ("/admin/engine/target/add/?_changelist_filters=queue%3Dorders", "Orders", "Targets"),
        ("/admin/engine/target/", "Settings", "All settings"),
        ("/admin/accounts/user/add/", "Settings", "People"),
    ],
)
def test_a_page_is_under_the_tab_that_leads_to_it(boss, url, section, tab):
    assert [link.text for link in soup(boss.get(url)).select("nav [aria-current]")] == [section, tab]


def test_a_target_added_from_a_queues_tab_is_for_that_queue(boss):
    add = soup(boss.get("/admin/engine/target/?queue=tickets")).select_one("a.primary")["href"]
    assert form_of(boss.get(add), "#target_form")["queue"] == "tickets"


def test_no_page_shows_any_part_of_a_password_hash(boss, editor):
    algorithm, *_, digest = editor.password.split("$")
    for page in ("", f"{editor.pk}/change/", f"{editor.pk}/password/"):
        text = boss.get(f"/admin/accounts/user/{page}").text
        assert algorithm not in text
        assert digest[:6] not in text


def test_a_persons_page_offers_the_names_in_the_data(boss, editor):
    load_orders([order("A", assignee="sam"), order("B")])
    load_events({"order_id": "B", "at": "2026-06-10 08:30Z", "assignee": "Alex"})
    page = soup(boss.get(f"/admin/accounts/user/{editor.pk}/change/"))
    assert [option["value"] for option in page.select("#assignees option")] == ["Alex", "sam"]


def test_a_filtered_list_exports_as_plain_text(boss):
    person("both", Role.SALES, Role.MANAGER, name="R&D <desk>")
    url = "/admin/accounts/user/?role=sales"
    [row] = csv_rows(boss.post(url, form_of(boss.get(url), ".actions form") | {"action": "export_as_csv"}))
    assert (row["Name"], row["Roles"]) == ("R&D <desk>", "Manager Sales")


def test_ticked_rows_are_deleted_after_a_question(boss):
    load_orders([{"id": name} for name in "ABC"], kind="assignees")
    ticked = Assignee.objects.exclude(reference="C").values_list("pk", flat=True)
    question = boss.post("/admin/orders/assignee/", {"action": "delete_selected", "_selected_action": ticked})
    assert Assignee.objects.count() == 3
    assert "Deleted." in boss.post("/admin/orders/assignee/", form_of(question, "#content form"), follow=True).text
    assert Assignee.objects.get().reference == "C"


def test_an_admin_lets_somebody_who_is_locked_out_try_again(boss, editor, client):
    for _ in range(5):
        client.post("/sign-in/", {"username": "editor", "password": "a guess"})
    assert "Locked out" in boss.get("/admin/axes/accessattempt/").text
    boss.post("/admin/axes/accessattempt/", {"action": "unlock", "_selected_action": AccessAttempt.objects.get().pk})
    assert client.post("/sign-in/", {"username": "editor", "password": PASSWORD}).status_code == 302


def test_a_revoked_key_can_be_read_and_not_changed(boss, admin):
    program(admin)
    ApiKey.objects.update(revoked=True)
    link = soup(boss.get("/admin/accounts/apikey/")).select_one("#result_list tbody a")["href"]
    page = soup(boss.get(link))
    assert (page.h1.text, page.select("main button")) == ("Shop", [])


def test_the_audit_log_says_a_change_in_words():
    details = {"move_hours": {"from": 24.0, "to": None}, "roles": ["sales", "manager"], "active": True}
    assert in_words(details) == "move hours: 24 → blank; roles: sales, manager; active: yes"
