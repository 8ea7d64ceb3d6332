from playwright.sync_api import expect

from tests.browser.conftest import serious_problems
from tests.helpers import history, load_orders, order, train


def test_an_admin_plans_starts_and_stops_a_trial_while_an_editor_watches_the_board(sign_in, admin, editor):
    load_orders(history(until=-100))
    train()
    board = sign_in(editor)
    page = sign_in(admin)
    page.goto("/orders/results/")
    expect(page.locator("#verdict")).to_contain_text("Only a trial can tell")
    page.get_by_text("Plan a trial").click()
    expect(page.locator("#durations tr").last).to_contain_text("About")
    page.get_by_label("Share of new orders to hold out").select_option(label="50%")
    page.get_by_role("button", name="Start the trial").click()
    expect(page.locator("#verdict")).to_contain_text("Too early to tell: about")
    expect(page.locator("#competition")).to_contain_text("compete for the same staff")

    # Times are stored in whole seconds, and these must come after the start.
    page.wait_for_timeout(1000)
    load_orders(order(f"N{number}", placed=0, due=5 + number) for number in range(40))
    held_out = board.locator("#rows tr", has_text="Held out")
    expect(held_out.first).to_contain_text("Ranked by deadline")
    held_out.first.get_by_role("link").click()
    expect(board.locator("#detail")).to_contain_text("Held out for the trial")
    expect(board.locator("#detail")).not_to_contain_text("%")
    assert serious_problems(board) == []

    page.get_by_text("Change or stop the trial").click()
    assert serious_problems(page) == []
    page.get_by_label("End it for good").check()
    page.get_by_role("button", name="Stop the trial").click()
    expect(page.locator("#verdict")).to_have_text("The trial was stopped too early to tell.")
    expect(held_out).to_have_count(0)
    expect(board.locator("#contributions")).to_be_attached()
