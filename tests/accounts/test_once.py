"""A double click or a retry is carried out once."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from accounts.models import Role, User
from intake.models import Import
from queueing.engine.actions import acting
from queueing.engine.models import Action, Rule
from recommender.models import Shipment
from tests.helpers import PASSWORD, at_once, form_of, key, program
from tests.queueing.engine.rules.test_rules import RULES

NEW_LOAD = "/shipments/loads/new/"
ROUTE = {"origin": "Reno, NV", "destination": "Boise, ID"}


@pytest.fixture
def client(admin, client_of):
    return client_of(admin)


def extend(client, intention):
    fields = {"act": "extend", "items": key("A"), "hours": 4}
    return client.post("/orders/actions/", fields, headers={"Idempotency-Key": intention})


@pytest.mark.django_db(transaction=True)
def test_a_double_click_posts_one_load_and_both_clicks_lead_to_it(admin, client_of):
    clients = [client_of(admin) for _ in range(4)]
    form = form_of(clients[0].get(NEW_LOAD), "main form") | ROUTE
    answers = at_once(*(lambda client=client: client.post(NEW_LOAD, form).url for client in clients))
    assert answers == [Shipment.objects.get().get_absolute_url()] * 4


def test_the_same_load_typed_on_a_fresh_page_is_another(client):
    for _ in range(2):
        client.post(NEW_LOAD, form_of(client.get(NEW_LOAD), "main form") | ROUTE)
    assert Shipment.objects.count() == 2


def test_a_form_that_is_sent_again_adds_one_rule_and_says_so(client):
    form = form_of(client.get(f"{RULES}add/"), "#orderrule_form") | {"name": "Twice", "weight": 5}
    client.post(f"{RULES}add/", form)
    assert "not done a second time" in client.post(f"{RULES}add/", form, follow=True).text
    assert Rule.objects.filter(name="Twice").count() == 1


def test_a_form_that_was_refused_can_be_sent_again(client):
    form = form_of(client.get(NEW_LOAD), "main form") | ROUTE | {"reference": "L1"}
    client.post(NEW_LOAD, form | {"origin": "Sparks, NV"})
    assert "already exists" in client.post(NEW_LOAD, form).text
    Shipment.objects.all().delete()
    assert client.post(NEW_LOAD, form).status_code == 302


def test_a_retry_extends_once_and_a_new_intention_extends_again(six_orders, editor, client_of):
    client = client_of(editor)
    first, retry = extend(client, "one"), extend(client, "one")
    assert (retry.json(), retry["Idempotent-Replayed"], Action.objects.count()) == (first.json(), "true", 1)
    extend(client, "two")
    assert Action.objects.count() == 2


def test_nobody_gets_another_persons_answer(six_orders, editor, other_editor, client_of):
    for person in (editor, other_editor):
        extend(client_of(person), "one")
    assert [action.actor for action in Action.objects.all()] == [editor, other_editor]


def test_a_program_can_retry_an_action_until_its_key_is_revoked(six_orders, admin):
    api = program(admin)

    def send():
        body = {"action": "extend", "ids": ["A"], "hours": 4}
        return api.post("/api/v1/queues/orders/changes/", body, headers={"Idempotency-Key": "one"})

    assert (send().json(), Action.objects.count()) == (send().json(), 1)
    User.objects.update(is_active=False)
    assert send().status_code == 401


def test_after_a_crash_in_the_middle_a_retry_is_not_carried_out_blindly(six_orders, editor, client_of, time_machine):
    def crash(*arguments):
        raise SystemExit

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(acting, "act", crash)
        extend(client_of(editor), "one")
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    answer = extend(client_of(editor), "one")
    assert (answer.status_code, "may have been carried out" in answer.text, Action.objects.count()) == (409, True, 0)


def test_signing_in_again_after_a_form_leads_back_to_its_page(db):
    User.objects.create_user("driver", PASSWORD, roles=[Role.CARRIER])
    client = Client()
    page = client.post("/shipments/1/book/", headers={"Referer": "http://testserver/shipments/?page=2"}, follow=True)
    assert "You had been signed out, so that was not done" in page.text
    landed = client.post(page.redirect_chain[-1][0], {"username": "driver", "password": PASSWORD}, follow=True)
    assert (landed.status_code, landed.redirect_chain[-1][0]) == (200, "/shipments/?page=2")


def test_a_corrected_file_of_the_same_name_and_size_is_another(admin, client_of):
    client = client_of(admin)
    form = form_of(client.get("/data/"), "#upload") | {"kind": "orders"}
    for day in (11, 11, 21):
        file = SimpleUploadedFile("orders.csv", f"id,placed_at,due_at\nA,2026-06-01,2026-06-{day}\n".encode())
        client.post("/data/", form | {"file": file})
    assert Import.objects.count() == 2
