import pytest

from accounts.models import Role, User
from tests.helpers import PASSWORD
from tests.triage.helpers import set_up_scanner
from triage import selectors


@pytest.fixture(autouse=True)
def no_model_remembered():
    selectors.forget()


@pytest.fixture
def inspector(db):
    return User.objects.create_user("inspector", PASSWORD, roles=[Role.INSPECTOR], name="Day inspector")


@pytest.fixture
def colleague(db):
    return User.objects.create_user("colleague", PASSWORD, roles=[Role.INSPECTOR], name="Night inspector")


@pytest.fixture
def scanner(db):
    set_up_scanner()
