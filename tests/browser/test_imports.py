import re

from playwright.sync_api import expect

from tests.browser.conftest import serious_problems
from tests.helpers import history


def test_a_new_admin_gets_from_an_export_to_a_scored_queue(admin, sign_in, tmp_path, runs_at_once):
    theirs = {"id": "Job No", "placed_at": "Ordered", "due_at": "Promised", "completed_at": "Handed over"}
    rows = history().drop(columns="accepted_at").rename(columns=theirs)
    rows.loc[0, "Ordered"] = "unknown"
    rows.to_csv(path := tmp_path / "jobs.csv", sep=";", index=False)

    page = sign_in(admin)
    assert serious_problems(page) == []
    page.get_by_label("File").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_label("Column for due_at")).to_have_value("Promised")
    expect(page.locator(".leak")).to_contain_text("later than the moment of scoring")
    assert serious_problems(page) == []

    page.get_by_label("Column for completed_at").select_option("Handed over")
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("were late.")).to_be_visible()
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_disabled()
    page.get_by_label("Skip the refused rows").check()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#loaded")).to_contain_text("Version 1 is published")
    page.get_by_role("link", name="Go to the orders").click()
    expect(page.locator("#rows .risk").first).to_have_text(re.compile(r"\d%"))


def test_the_api_page_works_from_this_server_alone(admin, sign_in, live_server):
    page, elsewhere = sign_in(admin), []
    page.on("request", lambda request: request.url.startswith((live_server.url, "data:")) or elsewhere.append(request))
    page.goto("/api/")
    page.get_by_text("Read the ranked queue").first.click()
    expect(page.get_by_text("Words that must each be in the id")).to_be_visible()
    assert elsewhere == []
