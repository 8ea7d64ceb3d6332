"""Every URL, as a stranger, as every role, and with each kind of key."""

from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.test import Client
from django.utils import timezone

from accounts.jobs import job_titles
from accounts.models import Ability, ApiKey, Role, User
from recommender.models import Carrier, Member
from tests.accounts.access_map import ANYBODY, ENDPOINTS, OPEN_TO_CARRIERS, READ, READ_BY_MANAGERS, pages, routes
from tests.helpers import header_of, key, load_orders, program

pytestmark = pytest.mark.django_db

KEYS = [
    "a manager's who also works on leads",
    *Ability,
    *job_titles,
    "a carrier's",
    "a manager's",
    "revoked",
    "expired",
    "a leaver's",
]


def address(route):
    return route.replace("*", "1")


def calls():
    views = dict(routes())
    methods = ("get", "post", "put", "patch", "delete")
    return [(route, method) for route in ENDPOINTS for method in methods if hasattr(views[route].cls, method)]


def lets_in(response):
    assert response.status_code < 500
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
    is_sent_to_sign_in = response.get("Location", "").startswith(("/sign-in/?next=", "/admin/login/?next="))
    return response.status_code not in (401, 403) and not is_sent_to_sign_in


def key_and_reach(kind, admin):
    """A program, and a test of whether it should get through."""
    if kind in Ability.values:
        return program(admin, abilities=[kind]), lambda route, job, needs: needs == kind
    if kind in job_titles:
        return program(admin, jobs=[kind]), lambda route, job, needs: job == kind
    if kind == "a carrier's":
        load_orders([{"id": "Haulier"}], kind="carriers")
        owner = User.objects.create_user("driver", roles=[Role.CARRIER])
        Member.objects.create(user=owner, carrier=Carrier.objects.get())
        return program(owner), lambda route, job, needs: route in OPEN_TO_CARRIERS
    if kind == "a manager's":
        owner = User.objects.create_user("manager", roles=[Role.MANAGER])
        return program(owner), lambda route, job, needs: needs == READ and "/teams/" not in route
    if kind == "a manager's who also works on leads":
        owner = User.objects.create_user("manager", roles=[Role.MANAGER, Role.SALES, Role.ANALYST])
        return program(owner), lambda route, job, needs: (needs == READ or job == "leads") and "/teams/" not in route
    client = program(admin)
    if kind == "a leaver's":
        User.objects.update(is_active=False)
    else:
        ApiKey.objects.update(
            **{"revoked": True} if kind == "revoked" else {"expiry_date": timezone.now() - timedelta(1)}
        )
    return client, lambda route, job, needs: False


def test_every_url_is_classified():
    assert {route for route, _ in routes()} == pages().keys() | ENDPOINTS.keys()


@pytest.mark.parametrize("visitor", ["a stranger", "a key", *Role])
def test_each_visitor_reaches_its_own_pages_and_no_others(visitor, admin, client_of):
    def arrive():
        return client_of(person) if person else program(admin) if visitor == "a key" else Client()

    person = User.objects.create_user("someone", roles=[visitor]) if visitor in Role.values else None
    # Admins are refused some of the admin's pages too, such as adding to the audit log.
    walked = {route: who for route, who in pages().items() if visitor != Role.ADMIN or not route.startswith("/admin/")}
    expected = {route for route, who in walked.items() if who == ANYBODY or visitor in (Role.ADMIN, *who)}
    for method in ("get", "post"):
        client, reached = arrive(), set()
        for route in walked:
            if lets_in(getattr(client, method)(address(route))):
                reached.add(route)
            client = arrive() if route == "/sign-out/" else client
        is_a_manager_reading = visitor == Role.MANAGER and method == "get"
        assert reached == expected | (READ_BY_MANAGERS if is_a_manager_reading else set())


@pytest.mark.parametrize("kind", KEYS)
def test_each_kind_of_key_reaches_its_own_endpoints_and_no_others(kind, admin):
    client, should_reach = key_and_reach(kind, admin)
    for route, method in calls():
        job, for_changes = ENDPOINTS[route]
        expected = should_reach(route, job, READ if method == "get" else for_changes)
        assert lets_in(getattr(client, method)(address(route))) == expected, (method, route)


def test_a_managers_key_sets_targets_only_for_the_queue_that_they_work_on():
    client = program(User.objects.create_user("manager", roles=[Role.MANAGER, Role.DUTY_EDITOR]))
    target = {"id": "usual", "hours": 8}
    assert "may not change the deadlines" in client.post("/api/v1/targets/", target | {"queue": "tickets"}).text
    assert client.post("/api/v1/targets/", target | {"queue": "orders"}).status_code < 300


@pytest.mark.parametrize("visitor", ["a stranger", *Role])
def test_the_api_takes_keys_only_and_no_sign_in(visitor, client, client_of):
    client = client_of(User.objects.create_user("someone", roles=[visitor])) if visitor in Role.values else client
    assert {getattr(client, method)(address(route)).status_code for route, method in calls()} == {401}


def test_no_page_takes_a_post_from_another_site(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    assert {route for route in pages() if client.post(address(route)).status_code not in (403, 405)} == set()


def test_a_manager_has_every_staff_job_and_no_form_but_their_own(six_orders, client_of):
    client = client_of(User.objects.create_user("manager", roles=[Role.MANAGER]))
    assert header_of(client.get("/", follow=True)) == ["Overview", "Orders", "Tickets", "Leads", "Shipments", "Triage"]
    personal = {route for route, who in pages().items() if who != ANYBODY and Role.MANAGER in who}
    details = f"/orders/?item={key('A')}"
    for url in [details, *(route for route in READ_BY_MANAGERS if "*" not in route)]:
        forms = BeautifulSoup(client.get(url, follow=True).text, "html.parser").select("form[method=post]")
        assert {form.get("action", url).partition("?")[0] for form in forms} <= personal, url
