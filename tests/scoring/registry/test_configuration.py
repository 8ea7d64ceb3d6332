import pytest

from accounts.models import AuditEntry
from core.refusal import Refusal
from queueing.orders.models import OrderSettings
from tests.helpers import board, command

pytestmark = pytest.mark.django_db


def test_a_setting_applies_at_once_and_is_audited(six_orders):
    before = board()["priority"]
    assert "notice_hours=48\n" in command("configure", "orders", "notice_hours=48")
    assert board()["priority"]["F"] > before["F"] + 5
    assert AuditEntry.objects.get().details == {"notice_hours": {"from": None, "to": 48}}


def test_other_settings_stay_and_an_empty_value_means_automatic():
    command("configure", "orders", "notice_hours=2", "retrain_nightly=no")
    shown = command("configure", "orders", "notice_hours=").splitlines()
    assert {"notice_hours=", "retrain_nightly=false", "move_hours=24"} <= set(shown)


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("notice_hours=soon", "Enter a number"),
        ("notice_hours=nan", "Enter a number"),
        ("notice_hours=-1", "greater than or equal"),
        ("retrain_nightly=perhaps", "true or false"),
        ("row_attributes=colour", "No attribute is named colour"),
        ("notice=3", "no setting 'notice'"),
        ("notice_hours", "key=value"),
    ],
)
def test_one_bad_setting_stops_them_all(six_orders, pair, cause):
    with pytest.raises(Refusal, match=cause):
        command("configure", "orders", "move_hours=5", pair)
    assert OrderSettings.current().move_hours == 24


def test_the_admin_edits_the_same_settings(admin, client_of):
    client = client_of(admin)
    page = client.get("/admin/orders/ordersettings/", follow=True)
    client.post(page.request["PATH_INFO"], page.context["adminform"].form.initial | {"notice_hours": 6})
    assert "notice_hours=6\n" in command("configure", "orders")
    assert AuditEntry.objects.get().actor == admin
