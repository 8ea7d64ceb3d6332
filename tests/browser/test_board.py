from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from queueing.engine.models import Move
from scoring.registry import services as registry
from tests.browser.conftest import serious_problems
from tests.helpers import finish, history, key, listed, load_orders, move, order, perform_waiting_runs, train


def row(page, name):
    return page.locator(f"#row-{key(name)}")


def expect_rows(page, names):
    expect(page.locator("#rows > tr:not(.sortable-fallback) .reference")).to_have_text(list(names))


def expect_announced(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)


def choose(page, label, value):
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label(label, exact=True).select_option(value)
    page.keyboard.press("Escape")


def from_the_menu(page, action):
    page.get_by_label("More actions").click()
    page.locator("#detail").get_by_role("button", name=action).click()


def carry(page, name, onto):
    """Presses on one row and brings it over another, a little at a time, without letting go."""
    start, end = row(page, name).bounding_box(), row(page, onto).bounding_box()
    page.mouse.move(start["x"] + 45, start["y"] + 25)
    page.mouse.down()
    for step in range(1, 11):
        page.mouse.move(start["x"] + 45, start["y"] + 25 + (end["y"] - start["y"]) * step / 10)
        page.wait_for_timeout(60)


def test_a_drag_holds_in_a_second_browser_and_after_a_reload(sign_in, six_orders, editor, other_editor):
    mine, theirs = sign_in(editor), sign_in(other_editor)
    carry(mine, "E", onto="B")
    mine.mouse.up()
    expect_rows(theirs, "AEBCDF")
    expect(row(theirs, "E")).to_contain_text("Moved up by Day editor")
    theirs.reload()
    expect_rows(theirs, "AEBCDF")
    row(theirs, "E").get_by_role("button", name="Undo").click()
    expect_rows(mine, "ABCDEF")


def test_a_weight_changed_in_the_admin_reorders_an_open_board(sign_in, six_orders, editor, admin):
    board, rules = sign_in(editor), sign_in(admin)
    rules.goto("/orders/")
    rules.get_by_role("link", name="Rules").click()
    rules.get_by_role("row", name="Time used").get_by_role("spinbutton").fill("-200")
    rules.get_by_role("button", name="Save").click()
    expect_rows(board, "FEDCBA")


def test_a_drag_under_a_filter_leaves_hidden_rows_in_order(sign_in, six_orders, editor):
    page = sign_in(editor)
    choose(page, "Format", "PDF")
    expect_rows(page, "BDF")
    carry(page, "B", onto="D")
    page.mouse.up()
    expect_announced(page, "Order B is now number 4.")
    page.reload()
    expect_rows(page, "DBF")
    assert listed() == "ACDBEF"


def test_an_order_moves_by_keyboard_alone(sign_in, six_orders, editor):
    page = sign_in(editor)
    for pressed in ["j", "j", "ArrowDown", "j", "Space", "ArrowUp", "ArrowUp", "Space"]:
        page.keyboard.press(pressed)
    expect_announced(page, "Order D is now number 2.")
    expect(row(page, "D")).to_be_focused()
    for pressed, expected in [("t", "DABCEF"), ("u", "ADBCEF"), ("Shift+ArrowDown", "ABDCEF")]:
        page.keyboard.press(pressed)
        expect_rows(page, expected)
    for pressed in ["Space", "j", "j", "Escape", "?"]:
        page.keyboard.press(pressed)
    expect(page.get_by_role("dialog")).to_be_visible()
    expect_rows(page, "ABDCEF")
    assert Move.objects.count() == 3


def test_an_order_moves_by_clicks_alone(sign_in, six_orders, editor):
    page = sign_in(editor)
    page.get_by_role("button", name="Move C up").click()
    expect_announced(page, "Order C is now number 2.")
    row(page, "F").click()
    page.get_by_label("More actions").click()
    page.get_by_label("Move to number").fill("3")
    page.get_by_role("button", name="Move", exact=True).click()
    expect_rows(page, "ACFBDE")


def test_a_click_does_not_land_on_a_row_that_slid_under_a_resting_pointer(sign_in, six_orders, editor):
    page = sign_in(editor)
    page.get_by_role("button", name="Move D to the top").hover()
    finish("A")
    expect_rows(page, "BCDEF")
    page.mouse.down()
    page.mouse.up()
    expect_announced(page, "nothing was changed")
    assert not Move.objects.exists()


def test_when_the_focused_order_finishes_the_next_one_takes_the_focus(sign_in, six_orders, editor):
    page = sign_in(editor)
    row(page, "C").focus()
    finish("C")
    expect(row(page, "D")).to_be_focused()


def test_a_refresh_keeps_what_is_being_typed(sign_in, six_orders, editor):
    page = sign_in(editor)
    row(page, "F").click()
    page.get_by_label("More actions").click()
    page.get_by_label("Move to number").press_sequentially("12")
    finish("A")
    expect_rows(page, "BCDEF")
    page.keyboard.type("3")
    expect(page.get_by_label("Move to number")).to_have_value("123")


def test_a_filter_offers_values_that_arrived_after_the_page_was_opened(sign_in, six_orders, editor):
    page = sign_in(editor)
    load_orders([order("N", format="LaTeX")])
    expect(row(page, "N")).to_be_visible()
    choose(page, "Format", "LaTeX")
    expect_rows(page, "N")


def test_a_change_in_mid_drag_waits_and_both_survive(sign_in, six_orders, editor, other_editor):
    page = sign_in(editor)
    carry(page, "E", onto="D")
    move(other_editor, "C", "above", "A")
    expect(page.locator("#freshness")).to_contain_text("waiting for you")
    expect_rows(page, "ABCEDF")
    page.mouse.up()
    expect_rows(page, "CABEDF")


def test_a_refused_drop_says_why(sign_in, six_orders, editor):
    page = sign_in(editor)
    carry(page, "E", onto="B")
    finish("B")
    page.mouse.up()
    expect_announced(page, "has just left this list")
    expect_rows(page, "ACDEF")


def test_offline_it_says_so_puts_a_row_back_and_then_catches_up(sign_in, six_orders, editor):
    page = sign_in(editor)
    page.context.set_offline(True)
    expect(page.locator("#freshness")).to_contain_text("Offline since")
    carry(page, "E", onto="B")
    page.mouse.up()
    expect_announced(page, "did not confirm")
    expect_rows(page, "ABCDEF")
    finish("A")
    load_orders([order("N", due=500)])
    page.context.set_offline(False)
    expect_rows(page, "BCDEFN")
    expect(page.locator("#freshness")).to_contain_text("Live")


def test_the_date_picker_shows_the_past_and_nothing_can_be_dragged(sign_in, six_orders, editor):
    finish("A")
    page = sign_in(editor)
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Look at an earlier day").click()
    page.get_by_label("Date and time").fill(f"{timezone.localtime() - timedelta(hours=3):%Y-%m-%dT%H:%M}")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_text("It is read-only")).to_be_visible()
    carry(page, "E", onto="B")
    page.mouse.up()
    expect_rows(page, "ABCDEF")
    page.get_by_role("link", name="Back to today").click()
    expect_rows(page, "BCDEF")


def test_the_model_page_follows_a_training(sign_in, admin):
    load_orders(history())
    page = sign_in(admin)
    page.goto("/orders/")
    page.get_by_role("link", name="Train one").click()
    page.get_by_role("button", name="Train now").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    perform_waiting_runs()
    expect(page.get_by_text("that it had not seen")).to_be_visible()


def test_a_rollback_is_shown_until_it_is_lifted(sign_in, admin):
    load_orders(history())
    for days in (10, 0):
        registry.publish(train(timezone.now() - timedelta(days=days)).version, admin)
    page = sign_in(admin)
    page.goto("/models/orders/")
    page.get_by_role("button", name="Roll back to version 1").click()
    expect(page.locator("#rollback")).to_contain_text("none is published")
    expect(page.get_by_text("Version 2 is published")).to_have_count(0)
    page.get_by_role("button", name="Let training publish again").click()
    expect(page.get_by_text("takes over if it passes its tests")).to_be_visible()


def test_compare_says_when_back_dated_orders_have_changed_the_history(sign_in, admin, runs_at_once):
    load_orders(history())
    train()
    load_orders(history(1500, days=50, seed=3, until=-24 * 60))
    page = sign_in(admin)
    page.goto("/models/orders/1/")
    page.locator("#alternatives").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("The history has changed since this version was trained")).to_be_visible(timeout=60_000)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_pages_fit_the_screen_and_axe_finds_nothing_serious(sign_in, six_orders, admin, scheme, width):
    load_orders(history())
    train()
    move(admin, "F", "above", "A")
    page = sign_in(admin, color_scheme=scheme, viewport={"width": width, "height": 800})
    for url in [
        "/orders/",
        f"/orders/?item={key('F')}",
        "/models/orders/",
        "/password/",
        "/data/",
        "/api/",
        "/orders/results/",
        "/orders/changes/",
    ]:
        page.goto(url)
        assert serious_problems(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
