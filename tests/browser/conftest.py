import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from background import services, worker
from tests.helpers import PASSWORD

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
expect.set_options(timeout=15_000)


def serious_problems(page, only=None):
    if page.url.endswith("/api/"):
        page.get_by_text("Read the ranked queue").first.wait_for()
    # Preloading would put the style sheets inline, which the page's policy forbids.
    options = {"resultTypes": ["violations"], "preload": 0} | ({"runOnly": only} if only else {})
    violations = Axe().run(page, options=options).response["violations"]
    return [
        (found["id"], found["nodes"][0]["html"]) for found in violations if found["impact"] in ("serious", "critical")
    ]


@pytest.fixture
def runs_at_once(transactional_db, monkeypatch):
    """Background work is done by the thread that would have sent its message."""

    def perform(run_id):
        worker.perform(run_id)
        connection.close()

    monkeypatch.setattr(services, "_publish", perform)
    yield
    services._outbox.submit(int).result()


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("needs Chromium on PATH")
    # Playwright keeps an event loop running in this thread, which Django takes for asynchronous code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
    del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


@pytest.fixture
def sign_in(browser, live_server, transactional_db):
    """Opens a separate browser for a person. A script error or a policy violation in it fails the test."""
    contexts, errors = [], []

    def open_for(user, **options):
        contexts.append(browser.new_context(base_url=live_server.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto("/")
        page.get_by_label("Username").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.locator(".person").wait_for()
        page.wait_for_load_state()
        return page

    yield open_for
    for context in contexts:
        context.close()
    assert errors == []
