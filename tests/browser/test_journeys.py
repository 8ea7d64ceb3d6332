import re

from playwright.sync_api import expect

from accounts.models import Role, User
from background.tasks import tick
from queueing.leads import simulation as travel_agency
from queueing.leads.models import Lead, LeadEvent
from queueing.leads.queue import leads
from queueing.tickets import simulation as help_desk
from queueing.tickets.models import Ticket, TicketSettings
from queueing.tickets.queue import tickets
from tests.browser.conftest import serious_problems
from tests.browser.test_board import from_the_menu
from tests.helpers import PASSWORD, board_of, command, load_simulated, perform_waiting_runs, trained


def test_a_support_leads_day(sign_in):
    load_simulated(tickets, help_desk.day_of, days=80)
    trained(tickets)
    page = sign_in(User.objects.create_user("support", PASSWORD, roles=[Role.SUPPORT_LEAD], name="Early shift"))
    page.get_by_role("link", name="Threshold").click()
    page.locator(".chart svg").click(position={"x": 800, "y": 150})
    page.get_by_role("button", name="Save this choice").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert (TicketSettings.current().trade_off[0], serious_problems(page)) == ("min_recall", [])

    page.get_by_role("link", name="Board").click()
    first = page.locator("#" + page.locator("#rows > tr").first.get_attribute("id"))
    expect(first.locator(".status")).to_contain_text("Alert")
    first.get_by_role("link").click()
    expect(page.locator("#course polyline")).to_be_attached()
    page.locator("#detail").get_by_role("button", name="I'm on it").click()
    expect(first).to_contain_text("You are on it")
    from_the_menu(page, "Disagree")
    page.get_by_role("combobox", name="Why is the score wrong?").fill("They are content to wait.")
    page.keyboard.press("Enter")
    expect(first).to_contain_text("Early shift disagrees with the score: They are content to wait.")
    assert serious_problems(page) == []
    page.locator("#detail").get_by_role("button", name="Escalated").click()
    expect(first).to_have_count(0)
    page.locator("#tab-escalated").click()
    expect(page.locator("#tab-escalated")).to_have_attribute("aria-current", "true")


def test_results_counts_an_alerted_ticket_as_caught_as_soon_as_it_is_escalated(sign_in):
    load_simulated(tickets, help_desk.day_of, days=60)
    command("configure", "tickets", "retrain_nightly=false")
    trained(tickets)
    tick()
    perform_waiting_runs()
    ticket = Ticket.objects.get(reference=board_of(tickets).query("alert and age > 2 * 86400").index[0])
    page = sign_in(User.objects.create_user("support", PASSWORD, roles=[Role.SUPPORT_LEAD]))
    page.goto(f"/tickets/?item={ticket.pk}")
    page.locator("#detail").get_by_role("button", name="Escalated").click()
    expect(page.locator(f"#row-{ticket.pk}")).to_have_count(0)
    page.get_by_role("link", name="Results").click()
    expect(page.locator("#fates dd").nth(0)).to_have_text("1")
    expect(page.locator("#fates dd").nth(1)).to_have_text("0")


def test_a_sales_persons_day(sign_in):
    load_simulated(leads, travel_agency.day_of, days=60)
    trained(leads)
    page = sign_in(User.objects.create_user("sales", PASSWORD, roles=[Role.SALES]))
    name = page.locator("#rows .reference").first.inner_text()
    page.locator("#rows .name").first.click()
    expect(page.locator("#hours")).to_contain_text("people answer most at")
    before = Lead.objects.get(reference=name).revision
    page.keyboard.press("o")
    expect(page.get_by_role("status")).to_contain_text("Called, with no answer")
    lead = Lead.objects.get(reference=name)
    assert LeadEvent.objects.get(origin="board").answered == 0
    assert lead.revision > before
    assert lead.scored_by
    assert serious_problems(page) == []
    following = page.locator("#rows .reference").first.inner_text()
    from_the_menu(page, "Mark converted")
    expect(page.get_by_role("status")).to_contain_text(re.compile(rf"{following}\)?\. Converted\."))


def test_workable_gives_counts_and_a_margin(sign_in, admin):
    load_simulated(leads, travel_agency.day_of, days=60)
    trained(leads)
    command("configure", "leads", "conversions_given_up=0.1")
    page = sign_in(admin)
    page.goto("/leads/workable/")
    counted = r"\d+ of the \d+ that converted\.\s+On new leads, expect to give up between \d+% and \d+%"
    expect(page.locator("#counted")).to_contain_text(re.compile(counted))
