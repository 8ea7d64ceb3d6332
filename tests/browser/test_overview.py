import re

from playwright.sync_api import expect

from background.models import Message
from operations.overview.past.review import review
from tests.browser.conftest import serious_problems
from tests.helpers import act, history, load_orders, order, train


def test_a_manager_reads_the_week_and_follows_a_figure_to_its_rows(sign_in, admin, runs_at_once, settings):
    load_orders(history(count=3000, days=150, until=-100))
    train()
    load_orders(order(f"N{n}", due=n + 5, format="PDF" if n % 3 else "Word") for n in range(30))
    act(admin, "snooze", "N0", hours=2)
    review()

    page = sign_in(admin)
    expect(page.get_by_role("heading", level=1)).to_contain_text("of the 30 orders due this week will be late")
    expect(page.locator("#trend .chart svg")).to_be_visible()
    page.get_by_role("button", name="Try it on the last five weeks").click()
    expect(page.locator("#forecasts")).to_contain_text("worked out afterwards", timeout=60_000)
    expect(page.locator("#followed:not([data-busy])")).to_be_visible(timeout=60_000)
    assert serious_problems(page) == []

    page.get_by_label("Likely late, by").select_option("format")
    page.locator("#parts").get_by_role("link", name="Word").click()
    expect(page.locator("#spans")).to_contain_text(
        re.compile(r"10 orders due between .*:\s+9 in Queue,\s+1 in Snoozed")
    )
    page.get_by_role("link", name="1 in Snoozed").click()
    expect(page.locator("#rows .reference")).to_have_text(["N0"])

    page.get_by_role("link", name="Overview").click()
    page.locator("#trend .chart").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(re.compile(r"orders (was|were) late"))

    settings.EMAIL_URL = "memorymail://"
    page.get_by_role("main").get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Email this weekly").click()
    page.get_by_label("Send it to").fill("manager@example.com")
    page.get_by_role("button", name="Save and send now").click()
    expect(page.get_by_role("status")).to_contain_text("Sending 1 email")
    assert "of the 30 orders" in Message.objects.get().subject
