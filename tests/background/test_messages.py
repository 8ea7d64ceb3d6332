from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.http import http_date

from background import messaging
from background.models import Message
from tests.helpers import perform_waiting_runs

pytestmark = pytest.mark.django_db


def send(receiver, count=1):
    for _ in range(count):
        messaging.send("webhook", receiver.url, "Subject", "Body", {}, "whsec_AAAA")


@pytest.fixture
def calls_after(receiver, time_machine):
    def wait(minutes=0):
        time_machine.move_to(timezone.now() + timedelta(minutes=minutes))
        messaging.deliver_when_due()
        perform_waiting_runs()
        return len(receiver.calls)

    return wait


def test_a_binary_reply_is_one_failure_and_blocks_nothing(receiver, calls_after):
    receiver.statuses.append(b"\x00\xff\x15\x03\r\n\r\n")
    send(receiver, 2)
    calls_after()
    assert Message.objects.last().error.isprintable()
    calls_after(minutes=2)
    assert Message.objects.filter(sent_at=None).count() == 0


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_nothing_is_sent_to_a_receiver_before_the_time_that_it_asked_for(receiver, calls_after, form):
    later = "1800" if form == "seconds" else http_date(timezone.now().timestamp() + 1800)
    receiver.statuses.append((429, {"Retry-After": later}))
    send(receiver, 2)
    assert calls_after() == 1
    send(receiver)
    assert [calls_after(minutes) for minutes in (0, 29, 2)] == [1, 1, 4]


def test_a_short_retry_after_does_not_use_up_the_tries(receiver, calls_after):
    receiver.statuses += [(503, {"Retry-After": "5"})] * 10
    send(receiver)
    assert [calls_after(minutes=0.1) for _ in range(20)][-1] == 2


def test_a_new_message_does_not_wait_for_an_older_ones_pause(receiver, calls_after):
    receiver.statuses += [503] * 5
    send(receiver)
    assert [calls_after(minutes=60) for _ in range(5)][-1] == 5
    send(receiver)
    assert calls_after() == 6


def test_a_webhook_that_is_gone_is_not_called_again_until_an_admin_asks(receiver, calls_after, admin, client_of):
    receiver.statuses.append(410)
    send(receiver, 2)
    assert calls_after() == 1
    send(receiver)
    assert calls_after(minutes=600) == 1
    client = client_of(admin)
    assert "3 messages could not be delivered" in client.get("/status/").text
    client.post("/status/settle/", {"action": "retry", "up_to": Message.objects.first().pk})
    assert calls_after() == 4


def test_a_message_that_one_receiver_dislikes_does_not_count_against_its_others(receiver, calls_after):
    receiver.statuses.append(400)
    send(receiver, 2)
    assert (calls_after(), Message.objects.filter(sent_at=None).count()) == (2, 1)
