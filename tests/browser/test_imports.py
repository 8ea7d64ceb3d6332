import re

from playwright.sync_api import expect

from intake.models import Source
from queueing.orders.models import Order
from tests.browser.conftest import serious_problems
from tests.helpers import history


def test_a_new_admin_gets_from_an_export_to_a_scored_queue(admin, sign_in, tmp_path, runs_at_once):
    theirs = {"id": "Job No", "placed_at": "Ordered", "due_at": "Promised", "completed_at": "Handed over"}
    rows = history().drop(columns="accepted_at").rename(columns=theirs)
    rows.loc[0, "Ordered"] = "unknown"
    rows.to_csv(path := tmp_path / "jobs.csv", sep=";", index=False)

    page = sign_in(admin)
    assert serious_problems(page) == []
    page.get_by_label("Choose a file").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_label("Column for due_at")).to_have_value("Promised")
    expect(page.locator(".leak")).to_contain_text("later than the moment of scoring")
    assert serious_problems(page) == []

    page.get_by_text("Main columns and statuses").click()
    page.get_by_label("Column for completed_at").select_option("Handed over")
    expect(page.get_by_role("button", name="Load", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Check again").click()
    expect(page.locator("#headline")).to_contain_text("% late")
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_label("Skip the rows with problems")).to_be_focused()
    page.get_by_label("Skip the rows with problems").check()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#loaded")).to_contain_text("Version 1 is published")
    page.get_by_role("link", name="Go to Orders").click()
    expect(page.locator("#rows .risk").first).to_have_text(re.compile(r"\d%"))


def test_an_export_with_no_deadlines_gets_targets_and_a_hold_reaches_a_colleague(
    admin, editor, sign_in, tmp_path, runs_at_once
):
    rows = history(late_rate=0.2).drop(columns="due_at").assign(Priority=["High", "Low", "Low"] * 500)
    rows.to_csv(path := tmp_path / "incidents.csv", index=False)
    page = sign_in(admin)
    page.get_by_label("Choose a file").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_label("Hours depend on").select_option("kind of job")
    expect(page.get_by_label("Hours for High")).to_be_hidden()
    page.get_by_label("Hours depend on").select_option("Priority")
    page.get_by_label("Hours for High").fill("10")
    page.get_by_label("Hours for everything else").fill("20")
    page.get_by_text("Count only the team's hours").click()
    page.get_by_label("The team's hours").fill("Mon-Sun 08:00-18:00")
    page.get_by_role("button", name="Check again").click()
    expect(page.locator("#headline")).to_contain_text("% late")
    assert serious_problems(page) == []
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#loaded")).to_contain_text("Version 1 is published")

    colleague = sign_in(editor)
    page.get_by_role("link", name="Go to Orders").click()
    page.locator("#rows .reference").first.click()
    # Which order is on top depends on the time of day.
    either_target = re.compile(r"gets (10 working hours because its Priority is|20 working hours\.)")
    expect(page.locator("#deadline")).to_contain_text(either_target)
    page.keyboard.press("h")
    page.locator("#answer-text").fill("A password")
    page.keyboard.press("Enter")
    colleague.locator("#tab-waiting").click()
    expect(colleague.locator("#rows")).to_contain_text("put it on hold: A password")

    page.get_by_role("link", name="Targets").click()
    page.get_by_role("link", name="orders: everything else").click()
    page.get_by_label("Hours").fill("30")
    expect(page.locator("#what-if")).to_contain_text(re.compile(r"This moves \d+ of \d+ open orders: \d+ later"))
    assert serious_problems(page) == []


def test_load_loads_whatever_the_browser_makes_of_the_mappings_text(admin, sign_in, load, tmp_path, runs_at_once):
    header = 'No,"Placed\n at  (local)",<State & "co">\n'
    odd = ["--map=id=No", "--map=placed_at=Placed at (local)", "--missing=n/a", "--missing=?", "--missing=not\nknown"]
    odd += ['--when=<State & "co">=Called\n  off:cancelled_at', "--sheet=Sheet  1 ", "--mapping=The\nshop  2"]
    load(f"{header}A,2025-03-01 09:00:17,New\n", *odd, "--lists=everything")
    saved = Source.objects.get().mapping
    (path := tmp_path / "today.csv").write_text(f'{header}B,2025-03-02 09:00:43,"Called\n  off"\n')

    page = sign_in(admin, timezone_id="Asia/Tokyo")
    page.goto("/data/")
    page.get_by_label("Choose a file").set_input_files(path)
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.locator("#loaded")).to_be_visible()
    assert Order.objects.get(reference="B").cancelled_at
    assert Source.objects.get().mapping == saved


def test_a_dropped_file_gets_roles_that_an_admin_corrects(admin, sign_in, runs_at_once):
    page = sign_in(admin)
    page.goto("/data/?kind=leads")
    text = "id,created_at,Name,Tel,Wants\nA,2025-03-01,Ana Hale,07700900123,A quote\n"
    drop = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'crm.csv')); return data }"
    page.locator("#upload").dispatch_event("drop", {"dataTransfer": page.evaluate_handle(drop, text)})
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.locator("#roles")).to_contain_text("07700900123")
    page.get_by_role("button", name="Change", exact=True).click()
    page.get_by_label("Role of Wants").select_option("Text")
    page.get_by_role("button", name="Check again").click()
    expect(page.locator("#roles")).to_contain_text("A quote")
    page.get_by_role("button", name="Load", exact=True).click()

    page.get_by_role("link", name="Change under Attributes").click()
    assert serious_problems(page) == []
    page.get_by_label("Role of Wants").select_option("Title")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#roles")).to_contain_text(re.compile(r"Title\s*Wants"))


def test_the_api_page_works_from_this_server_alone(admin, sign_in, live_server):
    page, elsewhere = sign_in(admin), []
    page.on("request", lambda request: request.url.startswith((live_server.url, "data:")) or elsewhere.append(request))
    page.goto("/api/")
    page.get_by_text("Read the ranked queue").first.click()
    expect(page.get_by_text("Words that must each be in the id")).to_be_visible()
    assert elsewhere == []
