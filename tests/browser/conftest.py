import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import PASSWORD

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
expect.set_options(timeout=15_000)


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
        page.wait_for_url("**/orders/")
        return page

    yield open_for
    for context in contexts:
        context.close()
    assert errors == []
