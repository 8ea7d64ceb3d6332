import re

import pytest
from playwright.sync_api import expect

from accounts.models import Role, User
from tests.browser.conftest import serious_problems
from tests.helpers import PASSWORD, hours
from tests.triage.helpers import (
    SURE,
    UNSURE,
    item,
    load_items,
    scanned,
    set_up_scanner,
)
from tests.triage.ml.test_readings import line  # noqa: F401
from triage import selectors

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}


@pytest.fixture
def inspector(transactional_db):
    selectors.forget()
    set_up_scanner()
    return User.objects.create_user("inspector", PASSWORD, roles=[Role.INSPECTOR])


def until_settled(page, words):
    expect(page.locator("#said")).to_contain_text(words)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def press(page, key, words):
    page.keyboard.press(key)
    until_settled(page, words)


def by_heading(row):
    row.wait_for()
    headings = row.locator("xpath=ancestor::table/thead/tr/*").all_text_contents()
    return dict(zip(headings, row.locator("th, td").all_text_contents(), strict=True))


def scan(page, barcode, pause_after_first=0):
    """All at once, as a scanner does and as a busy test machine might not."""
    page.evaluate(
        """([keys, pause]) => keys.forEach((key, place) => {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
            for (const until = performance.now() + pause; !place && performance.now() < until; );
        })""",
        [[*barcode, "Enter"], pause_after_first],
    )


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_an_inspector_works_the_bench_with_single_keys(sign_in, inspector):
    scanned(A=UNSURE, B=UNSURE)
    page = sign_in(inspector)
    press(page, "n", "You have A")
    expect(page.get_by_text("chance of being good")).to_have_count(0)
    press(page, "2", "A is bad: recycle it. Next is B.")
    expect(page.locator(".recent")).to_contain_text(re.compile(r"Bad: Wrong size\s+Its chance of being good was \d\d%"))
    assert serious_problems(page) == []
    press(page, "z", "The verdict on A is undone")
    press(page, "g", "A is good")
    expect(page.locator(".recent")).to_contain_text("1 today, 0 bad")
    assert (item("A").outcome, item("B").held_by) == ("good", inspector)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_barcode_is_never_taken_for_a_verdict(sign_in, inspector):
    scanned(A=UNSURE, g1=UNSURE, B=UNSURE)
    page = sign_in(inspector)
    press(page, "n", "You have A")
    scan(page, "g1")
    until_settled(page, "You have g1")
    press(page, "0", "g1 is good")
    expect(page.get_by_role("heading", name="Scan an item")).to_be_visible()
    scan(page, "g1")
    until_settled(page, "already been found good")
    page.get_by_label("Item id").fill("B")
    press(page, "Enter", "You have B")
    press(page, "b", "B is bad")
    assert (item("A").outcome, item("A").held_by) == ("", None)


def test_on_a_phone_a_verdict_that_is_lost_says_so_and_can_be_given_again(sign_in, inspector):
    scanned(**{"<b>" + "A" * 60: UNSURE})
    page = sign_in(inspector, **PHONE)
    page.get_by_role("button", name="Take the next").tap()
    until_settled(page, "You have <b>A")
    assert (fits(page), serious_problems(page)) == (True, [])
    page.context.set_offline(True)
    page.get_by_role("button", name="Good").tap()
    until_settled(page, "did not get through")
    page.context.set_offline(False)
    page.get_by_role("button", name="Good").tap()
    until_settled(page, "is good")


@pytest.mark.parametrize("width", [360, 700])
def test_the_verdicts_stay_under_the_finger_while_the_line_and_the_counts_change(sign_in, inspector, admin, width):
    scanned(A=UNSURE)
    page = sign_in(inspector, **PHONE | {"viewport": {"width": width, "height": 740}})
    page.get_by_role("button", name="Take the next").tap()
    until_settled(page, "You have A")
    good = page.get_by_role("button", name="Good")
    before = good.bounding_box()
    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_in_viewport()
    assert good.bounding_box() == before

    load_items({"id": name, "score": UNSURE, "received_at": hours(-0.75)} for name in "BC")
    colleague = sign_in(admin)
    colleague.goto("/triage/")
    press(colleague, "n", "You have B")
    page.context.set_offline(False)
    expect(page.locator("#counts")).to_contain_text("Colleagues have 1 more")
    assert good.bounding_box() == before


def test_the_sell_list_is_released_by_ticking(sign_in, inspector):
    scanned(A=SURE, B=SURE)
    page = sign_in(inspector)
    page.goto("/triage/items/")
    expect(page.get_by_role("button", name="Release")).to_have_text(["Release all 2"])
    page.get_by_label("Select this page").check()
    page.get_by_label("Select B").uncheck()
    assert serious_problems(page) == []
    page.get_by_role("button", name="Release 1 selected").click()
    expect(page.get_by_text("Released 1 item to sell")).to_be_visible()
    assert (item("A").decision, item("B").decision) == ("sell", "")


def test_the_tuning_page_follows_every_change_and_applies_only_when_told(sign_in, inspector, admin):
    page, before = sign_in(admin), selectors.in_force()
    page.goto("/triage/tuning/")
    expect(page.locator(".chart svg")).to_have_count(5)
    expect(page.locator("#checked")).to_have_text(re.compile(r"6\d\.\d%"))
    assert serious_problems(page) == []

    page.get_by_label("Checking an item").fill("20")
    page.keyboard.press("Enter")
    expect(page.locator("#checked")).to_have_text(re.compile(r"(3[7-9]|4[0-3])\.\d%"))
    expect(page.locator("#throughput")).to_have_text(re.compile(r"×2\.\d"))
    expect(page.locator("#cost")).to_have_text(re.compile(r"1[34]\.\d\d"))

    page.get_by_text("Would a simpler way be as cheap?").click()
    page.get_by_role("button", name="Try: Sell or recycle").click()
    expect(page.locator("#checked")).to_have_text("0.0%")
    page.get_by_text("What would other thresholds cost?").click()
    page.locator("[data-section=surface] .chart").click(position={"x": 150, "y": 60})
    expect(page.locator("#checked")).to_have_text(re.compile(r"[78]\d\.\d%"))
    page.get_by_label("Recycle below, slider").fill("30")
    page.get_by_label("Sell from", exact=True).fill("80")
    expect(page.locator("#checked")).to_have_text(re.compile(r"(4[7-9]|5[0-3])\.\d%"))
    assert selectors.in_force() == before

    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Applied. Recycle below 30%, sell from 80%.")).to_be_visible()
    page.set_viewport_size(PHONE["viewport"])
    page.wait_for_function("() => document.querySelector('main').scrollWidth <= 360")


def test_typing_an_id_gives_no_verdict(sign_in, inspector):
    scanned(A=UNSURE, GB12=UNSURE)
    page = sign_in(inspector)
    press(page, "n", "You have A")
    page.keyboard.type("GB12", delay=350)
    press(page, "Enter", "You have GB12")
    assert item("A").outcome == ""


@pytest.mark.parametrize("following", ["X100", "G100"])
@pytest.mark.parametrize("pause", [0, 400])
def test_a_scan_just_after_a_verdict_keeps_both(sign_in, inspector, following, pause):
    scanned(A=UNSURE, **{following: UNSURE})
    page = sign_in(inspector)
    press(page, "n", "You have A")
    page.keyboard.press("g")
    page.wait_for_timeout(pause)
    scan(page, following)
    until_settled(page, f"You have {following}")
    assert item("A").outcome == "good"


def test_put_back_says_where_the_item_has_gone(sign_in, inspector):
    scanned(X1=SURE, X2=UNSURE)
    page = sign_in(inspector)
    for name, words in (("X1", "X1 is back on the sell list"), ("X2", "X2 is back at the end of the line")):
        scan(page, name)
        until_settled(page, f"You have {name}")
        press(page, "s", words)


def test_results_names_returns_that_were_not_decided_here(sign_in, inspector, admin):
    load_items([{"id": "Stranger", "outcome_source": "return", "defect_reason": "Rust"}])
    page = sign_in(admin)
    page.goto("/triage/results/")
    expect(page.get_by_text("not decided here")).to_be_visible()
    expect(page.get_by_role("link", name="Stranger")).to_be_attached()


def test_the_return_of_an_item_that_was_judged_good_is_among_the_defects(sign_in, inspector, api):
    api.post("/api/v1/items/", {"id": "A", "score": UNSURE})
    load_items([{"id": "A", "outcome": "good"}])
    load_items([{"id": "A", "outcome_source": "return", "defect_reason": "Rust"}])
    page = sign_in(inspector)
    page.get_by_role("link", name="Defects").click()
    row = page.get_by_role("region", name="By reason").get_by_role("row", name="Rust")
    assert by_heading(row)["Returned"] == "1"


def test_results_tells_checked_items_from_those_that_wait(sign_in, inspector, admin, api):
    api.post("/api/v1/items/", [{"id": name, "score": UNSURE} for name in "ABCD"])
    load_items([{"id": "A", "outcome": "good"}])
    page = sign_in(admin)
    page.goto("/triage/results/")
    week = by_heading(page.get_by_role("region", name="By the week received").locator("tbody tr"))
    assert (week["Checked"], week["Waiting for the bench"]) == ("1", "3")


def test_the_model_page_names_the_readings_that_may_be_blank(sign_in, admin, line):  # noqa: F811
    page = sign_in(admin)
    page.goto("/models/triage/")
    expect(page.get_by_text("damp may be blank")).to_be_visible()


def test_an_unknown_serial_number_is_no_verdict_and_a_known_one_just_after_a_verdict_keeps_it(sign_in, inspector):
    scanned(**{"1500": UNSURE, "234": UNSURE})
    page = sign_in(inspector)
    press(page, "n", "You have 1500")
    scan(page, "0234")
    until_settled(page, "0234")
    assert item("1500").outcome == ""
    scan(page, "0234", pause_after_first=80)
    until_settled(page, "1500 is good: sell it. You have 234.")


def test_pressing_a_key_again_while_it_waits_confirms_it(sign_in, inspector):
    scanned(G1=UNSURE, G2=UNSURE)
    page = sign_in(inspector)
    press(page, "n", "You have G1")
    page.keyboard.type("gg", delay=400)
    until_settled(page, "G1 is good")
    assert item("G2").outcome == ""
