"""Every page that links lead to, on a real server with every job's data."""

import re
from urllib.parse import urlsplit
from zipfile import ZipFile

from tests.browser.conftest import serious_problems
from tests.operations.conftest import installation  # noqa: F401
from tests.operations.processes import ADDRESS
from tests.operations.released import FOLDER, PASSWORD

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
LINKS = "[...document.querySelectorAll('a[href]:not([download])')].map((link) => link.href)"
# One row is like the next, and axe takes seconds over a hundred.
SHORTEN_LISTS = "document.querySelectorAll('tbody tr:nth-child(n + 5)').forEach((row) => row.remove())"
DEPEND_ON_THE_SCREEN = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "label", "button-name"]


def tour(page, address):
    """One page of each kind. It returns how many there were, and what was wrong with them."""
    waiting, seen, faults = [page.url], set(), {}
    while waiting:
        url = urlsplit(waiting.pop())._replace(fragment="")
        kind = re.sub(r"\d+", "1", url.path) + "?item" * ("item=" in url.query)
        # Downloads and JSON are no pages, and the admin of the other queues is that of orders.
        if (
            not url.geturl().startswith(address)
            or kind in seen
            or re.search(r"format=|\.\w+$|/file/|/api/v1/|/health/|/admin/(tickets|leads)/", url.geturl())
        ):
            continue
        seen.add(kind)
        page.set_viewport_size(DESKTOP)
        page.emulate_media(color_scheme="light")
        status = page.goto(url.geturl()).status
        waiting += page.evaluate(LINKS)
        page.evaluate(SHORTEN_LISTS)
        found = [status] if status != 200 else serious_problems(page)
        page.set_viewport_size(PHONE)
        page.emulate_media(color_scheme="dark")
        page.evaluate("document.getAnimations().forEach((fade) => fade.cancel())")
        found += serious_problems(page, only=DEPEND_ON_THE_SCREEN)
        found += ["It scrolls sideways."] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
        if found:
            faults[kind] = found
    return len(seen), faults


def test_no_page_has_a_serious_problem_on_a_light_desktop_or_a_dark_phone(browser, installation):  # noqa: F811
    with ZipFile(max(FOLDER.glob("*.zip"))) as archive:
        archive.extractall(installation.folder / "data")
    address, errors = installation.start("serve", "--port=0", until=ADDRESS)[1], []
    for username, least in (("admin", 60), ("carrier", 5)):
        with browser.new_context(base_url=address) as context:
            page = context.new_page()
            page.on("pageerror", errors.append)
            page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
            page.goto("/")
            assert serious_problems(page) == []
            page.get_by_label("Username").fill(username)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.locator(".person").wait_for()
            count, faults = tour(page, address)
        assert (count >= least, faults, errors) == (True, {}, [])
