from datetime import UTC, datetime

import pytest
import time_machine
from django.test import Client
from hypothesis import settings as hypothesis_settings

from accounts.models import Role, User
from queueing.engine import selectors
from queueing.engine.queue import queues
from tests.helpers import PASSWORD, load_orders, order

hypothesis_settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(autouse=True)
def nothing_remembered():
    """Revision numbers start again in each test's database, so what memory holds would look current."""
    selectors.forget()
    for queue in queues().values():
        queue.recent.forget()
        queue.history.forget()


@pytest.fixture(autouse=True)
def same_day_every_time(request):
    """Generated histories end now, and split by days. Browsers and child processes keep the real clock."""
    if {"browser", "installation"} & set(request.fixturenames):
        yield
    else:
        with time_machine.travel(datetime(2026, 6, 10, 9, tzinfo=UTC)):
            yield


@pytest.fixture
def admin(db):
    return User.objects.create_user("admin", PASSWORD, role=Role.ADMIN)


@pytest.fixture
def editor(db):
    return User.objects.create_user("editor", PASSWORD, role=Role.DUTY_EDITOR, name="Day editor")


@pytest.fixture
def other_editor(db):
    return User.objects.create_user("other", PASSWORD, role=Role.DUTY_EDITOR, name="Night editor")


@pytest.fixture
def client_of():
    def signed_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def six_orders(db):
    """A to F, which the default rules rank in that order. B, D and F are PDFs."""
    load_orders(
        order(name, placed=-20, due=10 * (1 + position), format="PDF" if position % 2 else "Word")
        for position, name in enumerate("ABCDEF")
    )
