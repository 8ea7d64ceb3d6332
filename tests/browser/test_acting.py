from playwright.sync_api import expect

from queueing.engine.models import Rule
from tests.browser.conftest import serious_problems
from tests.browser.test_board import expect_announced, expect_rows
from tests.helpers import act, history, key, load_orders


def test_an_order_is_assigned_from_the_suggestions_or_by_typing(sign_in, six_orders, editor):
    load_orders([{"id": "Desk 1", "skills": "PDF"}, {"id": "Desk 2"}], kind="assignees")
    page = sign_in(editor)
    page.get_by_role("link", name="B", exact=True).click()
    page.get_by_text("Who could do it").first.click()
    expect(page.locator(".suggestions li")).to_have_count(1)
    page.get_by_role("button", name="Assign to Desk 1").click()
    expect(page.locator(f"#row-{key('B')} .status")).to_contain_text("Desk 1")

    page.locator(f"#row-{key('B')}").press("a")
    page.get_by_role("combobox", name="Assign to").fill("Desk 2")
    assert serious_problems(page) == []
    page.keyboard.press("Enter")
    expect_announced(page, "Order B. Assigned to Desk 2.")
    page.locator("#history summary").click()
    page.get_by_role("button", name="Undo: Assigned to Desk 2").click()
    expect(page.locator(f"#row-{key('B')} .status")).to_contain_text("Desk 1")


def test_ticks_outlast_a_refresh_and_a_bulk_action_is_undone_in_one(sign_in, six_orders, editor, other_editor):
    page = sign_in(editor)
    page.get_by_label("Select A", exact=True).check()
    page.locator(f"#row-{key('C')}").press("x")
    act(other_editor, "take", "F")
    expect(page.get_by_text("Night editor is on it")).to_be_visible()
    expect(page.get_by_label("Select C", exact=True)).to_be_checked()
    page.locator("#bulk").get_by_text("More").click()
    page.locator("#bulk").get_by_role("button", name="Snooze").click()
    page.locator("#confirm-answer").click()
    expect_rows(page, "BDEF")
    page.keyboard.press("z")
    expect_rows(page, "ABCDEF")


def test_a_weight_is_previewed_saved_and_reverted(sign_in, admin, runs_at_once):
    load_orders(history())
    page = sign_in(admin)
    page.goto("/orders/")
    page.get_by_role("link", name="Replay").click()
    page.get_by_label("Effort").fill("30")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#verdict")).to_contain_text("late orders, against")
    page.get_by_text("Day by day, and with").click()
    expect(page.locator(".chart svg")).to_have_count(2)
    assert serious_problems(page) == []

    page.get_by_role("link", name="Rules").click()
    expect(page.locator("#what-if")).to_contain_text("The present rules caught")
    page.get_by_role("row", name="Time used").locator(".field-weight [type=number]").fill("-90")
    expect(page.locator("#what-if")).to_contain_text("for the present ones")
    expect(page.locator("#what-if-top li").first).to_contain_text("up from")
    assert Rule.objects.get(signal="used").weight == 10
    page.keyboard.press("Enter")
    page.get_by_text("Saved.", exact=True).wait_for()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("Time used: 10 to -90")).to_be_visible()
    assert Rule.objects.get(signal="used").weight == -90
    page.get_by_role("button", name="Go back to these").click()
    expect(page.get_by_text("Time used: -90 to 10")).to_be_visible()
    assert Rule.objects.get(signal="used").weight == 10


def test_a_key_does_not_pass_to_another_order_when_the_open_one_has_left(sign_in, six_orders, editor, other_editor):
    page = sign_in(editor)
    page.get_by_role("link", name="B", exact=True).click()
    act(other_editor, "complete", "B")
    page.mouse.move(0, 0)
    expect_rows(page, "ACDEF")
    page.keyboard.press("d")
    expect_announced(page, "Order B is not in this list, so nothing was changed.")
    expect_rows(page, "ACDEF")
