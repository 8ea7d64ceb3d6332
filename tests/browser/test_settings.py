from playwright.sync_api import expect

from queueing.engine.models import Rule
from tests.browser.conftest import serious_problems


def test_the_preview_is_beside_the_weights_and_follows_them(sign_in, six_orders, admin):
    page = sign_in(admin)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/orders/")
    page.get_by_role("link", name="Rules").click()
    first = page.locator("#what-if-top li").first
    expect(first.locator(".name")).to_have_text("A")
    weight = page.get_by_role("row", name="Time used").get_by_role("spinbutton")
    weight.fill("-1000")
    expect(first.locator(".name")).to_have_text("F")
    expect(first).to_be_in_viewport()
    assert first.bounding_box()["x"] > weight.bounding_box()["x"]
    expect(page.get_by_text("You have unsaved changes")).to_be_visible()
    assert Rule.objects.get(name="Time used").weight > 0
    assert serious_problems(page) == []


def test_a_rule_gets_a_second_condition(sign_in, six_orders, admin):
    page = sign_in(admin)
    page.goto("/admin/orders/orderrule/add/")
    page.get_by_label("Name").fill("PDF first")
    page.get_by_label("Weight").fill("100")
    page.get_by_text("Add a condition").click()
    for number, (test, value) in enumerate([("is", "PDF"), ("is not", "Word")]):
        row = page.locator(f"#conditions-{number}")
        row.get_by_label("Column").select_option("format")
        row.get_by_label("Test").select_option(label=test)
        row.get_by_label("Value").fill(value)
    expect(page.locator("#what-if-top .name").first).to_have_text("B")
    assert serious_problems(page) == []
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="PDF first")).to_contain_text("3 of 6")
    assert Rule.objects.get(name="PDF first").conditions.count() == 2


def test_an_admin_renames_one_job_and_hides_another(sign_in, six_orders, admin):
    page = sign_in(admin)
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Settings").click()
    assert serious_problems(page) == []
    page.get_by_role("main").get_by_role("link", name="Jobs and names").click()
    page.get_by_role("region", name="Orders").get_by_label("One is called").fill("incident")
    page.get_by_role("region", name="Leads").get_by_label("In use").uncheck()
    assert serious_problems(page) == []
    page.get_by_role("button", name="Save").click()
    header = page.get_by_role("navigation", name="Main")
    expect(header.get_by_role("link", name="Incidents")).to_be_visible()
    expect(header.get_by_role("link", name="Leads")).to_have_count(0)
