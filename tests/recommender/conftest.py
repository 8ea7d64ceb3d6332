import pytest

from accounts.models import Role, User
from recommender.shipments import matchers
from tests.helpers import PASSWORD
from tests.recommender.freight import driver_of, small_market


@pytest.fixture(autouse=True)
def no_index_remembered():
    matchers.forget()


@pytest.fixture
def market(db):
    small_market()


@pytest.fixture
def dispatcher(db):
    return User.objects.create_user("dispatcher", PASSWORD, roles=[Role.DISPATCHER], name="Day desk")


@pytest.fixture
def acme(market):
    return driver_of("Acme")


@pytest.fixture
def zenith(market):
    return driver_of("Zenith")
