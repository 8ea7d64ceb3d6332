"""Renaming what a queue holds, and hiding the jobs that are not in use."""

import re
from urllib.parse import urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts import jobs
from accounts.models import AuditEntry, JobChoices, Role
from background import services
from background.catalogue import Work, works
from background.models import Run
from core.refusal import Refusal
from core.words import plural_of, with_article
from queueing.orders.queue import orders
from tests.helpers import command, form_of, header_of, perform_waiting_runs, person, train
from tests.queueing.test_contract import empty, scored  # noqa: F401

pytestmark = pytest.mark.django_db

JOBS = "/admin/accounts/jobchoices/"
NEW_NOUNS = {"noun": "enquiry", "staff_noun": "coordinator", "assignee_noun": "engineer"}
OLD_WORDS = {
    "orders": r"\borders?\b|duty editor|assignee",
    "tickets": r"\btickets?\b|support lead",
    "leads": r"(?<!support )\bleads?\b(?! time)",
}


@pytest.fixture
def boss(admin, client_of):
    return client_of(admin)


def choose(client, job, **choices):
    typed = form_of(client.get(JOBS), "#jobs") | {f"{job}-{name}": value for name, value in choices.items()}
    return client.post(JOBS, {name: value for name, value in typed.items() if value is not False})


def sentences_on(page):
    """What a person reads, or is read to. Columns and commands are never renamed."""
    for unread in page.select("script, code, pre, select[name$=attribute]"):
        unread.decompose()
    labels = [tag.get(name) for tag in page.find_all() for name in ("title", "placeholder", "aria-label", "alt")]
    return [" ".join(text.split()) for text in [*page.stripped_strings, *filter(None, labels)]]


def walk(client, starts, within):
    """The sentences on one page of each kind that links lead to."""
    waiting, kinds, found = list(starts), set(), {}
    while waiting:
        url = urlsplit(waiting.pop())
        query = re.sub(r"(?<!tab)(?<!view)=[^&]*", "", url.query)
        kind = re.sub(r"\d+", "1", url.path), query if query.count("&") == 0 else "several"
        if kind in kinds or url.netloc or not re.match(within, url.path) or "format=" in url.query:
            continue
        kinds.add(kind)
        response = client.get(url.geturl(), follow=True)
        assert response.status_code == 200, url
        if response["Content-Type"].startswith("text/html"):
            page = BeautifulSoup(response.text, "html.parser")
            waiting += [urljoin(url.path, link["href"]) for link in page.select("a[href]")]
            found[url.geturl()] = sentences_on(page)
    return found


def test_no_page_of_a_renamed_queue_uses_the_old_words(scored):  # noqa: F811
    name, client = scored.name, scored.browser
    scored.write(scored.item("first"))
    scored.act("note", "first", text="Called back")
    client.post(f"/{name}/replay/")
    perform_waiting_runs()
    # It is drawn once beforehand, so that anything which is kept has the old words in it.
    assert re.search(OLD_WORDS[name], client.get(f"/{name}/").text)

    assert choose(client, name, **NEW_NOUNS).status_code == 302
    own = rf"/({name}|models/{name}|admin/{name}|admin/engine|admin/accounts/user|overview|status)/|/admin/$|/data/$"
    pages = walk(client, [f"/{name}/"], own)
    assert len(pages) > 20
    assert "Enquiries" in pages[f"/{name}/"]
    old = re.compile(OLD_WORDS[name], re.IGNORECASE)
    left = {sentence: url for url, sentences in pages.items() for sentence in sentences if old.search(sentence)}
    assert not left, "\n".join(f"{url}: {sentence}" for sentence, url in left.items())


def test_addresses_columns_and_the_api_keep_their_names(boss, six_orders, api):
    def machines_see():
        return [
            api.get("/api/v1/orders/A/").json().keys(),
            command("export", "orders"),
            api.get("/api/v1/schema/").text,
        ]

    before = machines_see()
    choose(boss, "orders", **NEW_NOUNS)
    assert machines_see() == before
    assert api.post("/api/v1/order_events/", {"order_id": "A", "at": "2026-06-10 08:00"}).status_code == 201


def test_training_refuses_in_the_new_words(boss, six_orders):
    choose(boss, "orders", noun="enquiry")
    with pytest.raises(Refusal, match="40 on-time enquiries"):
        train()


def test_an_open_board_is_redrawn_in_the_new_words(boss, six_orders):
    stamp = str(orders.live.stamp())
    choose(boss, "orders", noun="enquiry")
    assert boss.get("/orders/", headers={"Board-Stamp": stamp}).status_code == 200


def test_a_change_by_another_process_shows_in_the_next_request_and_the_next_run(boss, monkeypatch):
    assert "Orders" in header_of(boss.get("/status/"))
    JobChoices.objects.create(job="orders", noun="case")
    assert "Cases" in header_of(boss.get("/status/"))

    monkeypatch.setitem(works, "naming", Work(lambda run, progress: orders.plural))
    JobChoices.objects.update(noun="person", plural="people")
    services.start("naming")
    perform_waiting_runs()
    assert Run.objects.get(work="naming").message == "people"


def test_a_page_reads_the_choices_once(boss, six_orders):
    with CaptureQueriesContext(connection) as queries:
        boss.get("/orders/")
    assert sum("jobchoices" in query["sql"] for query in queries) == 1


def test_a_blank_brings_the_usual_word_back_and_every_change_is_audited(boss):
    choose(boss, "orders", noun="RFQ", staff_noun="buyer")
    assert (orders.title, orders.a_noun, jobs.title_of_role(Role.DUTY_EDITOR)) == ("RFQs", "an RFQ", "Buyer")
    choose(boss, "orders", noun="")
    assert (orders.title, orders.a_noun, orders.staff_noun) == ("Orders", "an order", "buyer")
    assert AuditEntry.objects.filter(action="Changed a job").count() == 2


@pytest.mark.parametrize("typed", [{"noun": "<b>"}, {"noun": "{id}"}, {"noun": "=1+1"}, {"plural": "people"}])
def test_words_that_cannot_be_used_save_nothing(boss, typed):
    assert "Nothing was saved" in choose(boss, "orders", in_use=False, **typed).text
    assert not JobChoices.objects.exists()


def test_two_admins_who_change_different_words_both_keep_them(boss):
    first, second = (form_of(boss.get(JOBS), "#jobs") for _ in range(2))
    del first["leads-in_use"]
    boss.post(JOBS, first | {"orders-noun": "case"})
    boss.post(JOBS, second | {"orders-staff_noun": "clerk"})
    assert (orders.noun, orders.staff_noun, jobs.is_hidden("leads")) == ("case", "clerk", True)


@pytest.mark.parametrize(
    ("noun", "plural", "one"),
    [
        ("incident", "incidents", "an incident"),
        ("enquiry", "enquiries", "an enquiry"),
        ("journey", "journeys", "a journey"),
        ("batch", "batches", "a batch"),
        ("unit", "units", "a unit"),
        ("PO", "POs", "a PO"),
    ],
)
def test_plurals_and_articles(noun, plural, one):
    assert (plural_of(noun), with_article(noun)) == (plural, one)


@pytest.mark.parametrize("job", ["orders", "tickets", "leads", "shipments", "triage", "builder"])
def test_a_hidden_job_is_named_on_no_page_and_loses_nothing(job, boss, six_orders, api):
    choose(boss, job, in_use=False)
    pages = walk(boss, ["/admin/"], r"/(overview|status|data|admin)/$|/data/[a-z]|/admin/engine/|/admin/.*/add/")
    assert {"/overview/", "/status/", "/data/", "/admin/"} <= pages.keys()
    title = jobs.job_titles[job]
    assert [url for url, sentences in pages.items() if title in sentences] == []
    assert [url for url in pages if f'href="/{job}/' in boss.get(url).text] == []
    assert boss.get(f"/{job}/").status_code == boss.post(f"/{job}/").status_code == 404
    assert len(api.get("/api/v1/orders/").json()["results"]) == 6

    choose(boss, job, in_use=True)
    assert title in header_of(boss.get(f"/{job}/"))


def test_somebody_whose_job_is_hidden_is_told_so_or_lands_on_their_other_job(boss, editor, client_of):
    choose(boss, "orders", in_use=False)
    assert "An admin has hidden the job that you work on" in client_of(editor).get("/").text
    assert client_of(person("both", Role.DUTY_EDITOR, Role.SALES)).get("/").url == "/leads/"


def test_saving_a_person_keeps_their_role_in_a_hidden_job(boss, editor):
    choose(boss, "orders", in_use=False)
    page = f"/admin/accounts/user/{editor.pk}/change/"
    boss.post(page, form_of(boss.get(page), "#user_form") | {"name": "Renamed"})
    editor.refresh_from_db()
    assert (editor.name, editor.roles) == ("Renamed", [Role.DUTY_EDITOR])
    assert "Duty editor" not in boss.get("/admin/accounts/user/add/").text
