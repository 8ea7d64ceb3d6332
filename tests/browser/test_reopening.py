from playwright.sync_api import expect

from tests.browser.conftest import serious_problems
from tests.browser.test_board import expect_announced, expect_rows
from tests.helpers import finish


def test_a_finished_order_is_found_by_its_id_reopened_and_closed_again(sign_in, six_orders, editor):
    finish("B")
    page = sign_in(editor)
    page.get_by_role("searchbox").fill("b")
    page.locator("#finished").get_by_role("link", name="B").click()
    expect(page.locator("#detail")).to_contain_text("Completed on")
    assert serious_problems(page) == []
    page.get_by_role("button", name="Reopen").click()
    expect_announced(page, "Order B. Reopened.")
    expect_rows(page, "B")
    expect(page.locator("#timeline")).to_contain_text("Completed")
    page.locator("#history summary").click()
    page.get_by_role("button", name="Undo: Reopened").click()
    expect(page.get_by_role("button", name="Reopen", exact=True)).to_be_visible()
