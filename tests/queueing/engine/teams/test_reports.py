"""What is a team's own, besides its list."""

import re
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts.models import Role, User
from background.models import Message
from operations.overview import mail
from operations.overview.models import DailyForecast, OverviewSettings, Week
from operations.overview.page import Overview
from operations.overview.past import forecasts, review
from queueing.engine import alerts
from queueing.engine.live import flags
from queueing.engine.models import Alert, Flag
from queueing.engine.reports.results import Results
from queueing.engine.teams.scope import scope_of
from queueing.orders.queue import orders
from queueing.tickets.models import TicketSettings
from tests.helpers import act, command, csv_rows, history, hours, key, load_orders, order, person, team, train

pytestmark = pytest.mark.django_db


@pytest.fixture
def pdf(six_orders, editor, settings):
    settings.EMAIL_URL = "smtp://localhost"
    User.objects.filter(pk=editor.pk).update(email="day@example.com")
    return team("pdf", "format", "PDF", editor, name="PDFs")


def emails():
    return {message.address: f"{message.subject}\n{message.body}" for message in Message.objects.all()}


def test_the_top_of_each_teams_list_is_flagged(pdf, editor):
    command("configure", "orders", "flagged_rows=1", "notice_hours=1")
    act(editor, "note", "B", "D", text="Seen")
    assert set(Flag.objects.values_list("item", flat=True)) == {key("B")}
    flags.note_board(orders.live.current())
    assert set(Flag.objects.values_list("item", flat=True)) == {key("A"), key("B")}


def test_a_teams_alert_tells_its_members_of_its_orders(pdf):
    alert = Alert.objects.create(name="Any", queue="orders", threshold=0, team=pdf, emails_members=True)
    alert.full_clean()
    alerts.check_all()
    [(address, text)] = emails().items()
    assert (address, text.split("\n")[0]) == ("day@example.com", "Any: 3 orders")
    assert "Order B" in text
    assert "Order A" not in text


def test_an_alert_for_everybody_tells_a_member_only_of_their_own(pdf):
    Alert.objects.create(name="Any", queue="orders", threshold=0, emails="boss@example.com, DAY@example.com")
    alerts.check_all()
    assert {address: text.split("\n")[0] for address, text in emails().items()} == {
        "boss@example.com": "Any: 6 orders",
        "DAY@example.com": "Any: 3 orders",
    }


def test_an_alert_takes_only_a_team_of_its_own_queue(pdf):
    with pytest.raises(ValidationError, match="works on orders"):
        Alert(name="Any", queue="tickets", threshold=0, team=pdf, emails="a@example.com").full_clean()


def test_a_members_weekly_email_is_their_teams(pdf, admin):
    OverviewSettings.objects.update_or_create(defaults={"emails": "boss@example.com, day@example.com"})
    mail.send_now(admin)
    assert emails()["boss@example.com"].startswith("6 orders are due this week.")
    assert emails()["day@example.com"].startswith("PDFs: 3 orders are due this week.")
    assert "Word" in emails()["boss@example.com"]
    assert "Word" not in emails()["day@example.com"]


def test_the_weekly_email_counts_only_a_members_own_tickets(pdf, admin):
    groups = ["Billing", "Legal", "Legal"]
    load_orders([{"id": n, "opened_at": hours(-2), "group": group} for n, group in enumerate(groups)], "tickets")
    team("Billing", "group", "Billing", person("max", Role.MANAGER, email="Max@example.com"), queue="tickets")
    addresses = "boss@example.com, max@example.com, day@example.com"
    OverviewSettings.objects.update_or_create(defaults={"emails": addresses})
    mail.send_now(admin)
    lines = {address: re.findall("Tickets: .*", text) for address, text in emails().items()}
    assert lines == {
        "boss@example.com": ["Tickets: 3 on the watchlist, 0 over the threshold."],
        "max@example.com": ["Tickets: 1 open in Billing."],
        "day@example.com": [],
    }


def test_the_overviews_links_keep_the_team_that_was_chosen(pdf, admin, client_of):
    page = BeautifulSoup(client_of(admin).get("/overview/?team=pdf").text, "html.parser")
    links = [link["href"] for link in page.select("main a[href^='/orders/?']")]
    assert len(links) > 4
    assert all("team=pdf" in link for link in links)
    assert page.h1.text == "3 orders are due this week."


def test_somebodys_orders_in_other_teams_count_against_their_capacity(pdf, editor, admin):
    load_orders([{"id": "Ann", "capacity": 2}, {"id": "Bob", "capacity": 9}], kind="assignees")
    act(admin, "assign", "A", "B", "C", text="Ann")
    act(admin, "assign", "E", text="Bob")
    overview = Overview(scope_of(editor, orders))
    [desk] = overview.desks
    assert (desk.due.title, desk.in_hand.count, desk.elsewhere, desk.trouble) == ("Ann", 1, 2, "Over capacity")
    assert overview.workload.room == 0


def test_only_people_with_whom_an_order_stays_in_the_team_are_suggested(six_orders, editor, admin):
    load_orders([{"id": name} for name in ("Ann", "Bob", "Cat")], kind="assignees")
    team("ours", "assignee", "Ann, Cat", editor)
    act(admin, "assign", "A", text="Ann")
    for reader, expected in [(editor, ["Cat"]), (admin, ["Bob", "Cat"])]:
        snapshot = orders.live.current().within(scope_of(reader, orders))
        about = orders.about(snapshot, snapshot.main.at([0]))
        assert [suggestion.name for suggestion in about["suggestions"]] == expected


def test_weeks_forecasts_and_results_are_each_teams_own(editor, other_editor):
    past = history(900, until=-100)
    load_orders(past)
    train()
    team("slow", "kind of job", "slow", editor, other_editor)
    team("quick", "kind of job", "quick", other_editor)
    load_orders(order(f"N{n}", **{"kind of job": "slow" if n < 3 else "quick"}) for n in range(10))
    forecasts.record()
    review.review()

    assert dict(DailyForecast.objects.values_list("teams", "due")) == {"": 10, "slow": 3, "quick": 7, "quick,slow": 10}
    [said] = csv_rows(command("forecast", "orders", "--team", "slow"))
    assert float(said["expected_late"]) == pytest.approx(
        DailyForecast.objects.get(teams="slow").expected_late, abs=0.01
    )
    slow = past[past["kind of job"] == "slow"]
    late = (slow["completed_at"] > slow["due_at"]).sum()
    weeks = Week.objects.filter(teams="slow")
    assert (sum(week.judged for week in weeks), sum(week.late for week in weeks)) == (len(slow), late)
    assert Results(orders, scope_of(editor, orders)).weeks["count"].tolist() == [week.judged for week in weeks]


def test_a_past_list_has_what_was_the_teams_then(pdf, editor, client_of):
    then = timezone.now() - timedelta(hours=1)
    load_orders([{"id": "A", "format": "PDF"}, {"id": "B", "format": "Word"}])
    client = client_of(editor)
    assert [row["id"] for row in csv_rows(client.get("/orders/", {"format": "csv", "at": then}))] == list("BDF")
    assert [row["id"] for row in csv_rows(client.get("/orders/", {"format": "csv"}))] == list("ADF")


def test_no_one_team_can_change_the_threshold_of_all(client_of):
    lead = User.objects.create_user("lead", roles=[Role.SUPPORT_LEAD])
    team("billing", "desk", "Billing", lead, queue="tickets")
    assert client_of(lead).post("/tickets/trade-off/", {"by": "min_recall", "value": 50}).status_code == 403
    assert TicketSettings.current().trade_off is None
