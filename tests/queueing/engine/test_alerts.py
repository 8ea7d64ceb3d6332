import json
import socket
import threading
from datetime import timedelta
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone
from standardwebhooks import Webhook

from accounts.models import AuditEntry
from background import messaging
from background.models import Message
from queueing.engine import alerting
from queueing.engine.models import Alert
from tests.helpers import at_once, load_orders, order, perform_waiting_runs

pytestmark = pytest.mark.django_db


@pytest.fixture
def receiver():
    """A webhook on loopback, which answers with each of `statuses` and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook/password"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def inbox(settings):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    controller = Controller(messages := Inbox(), hostname="127.0.0.1", port=port)
    controller.start()
    settings.EMAIL_URL, settings.EMAIL_BACKEND = "set", "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    yield messages
    controller.stop()


def alert(**recipients):
    return Alert.objects.create(name="Urgent", queue="orders", threshold=40, **recipients)


def urgent(name):
    return order(name, placed=-20, due=1)


def tick():
    alerting.check_all()
    messaging.deliver_when_due()
    perform_waiting_runs()


def test_nothing_is_sent_until_an_alert_is_set_up():
    load_orders([urgent("A")])
    tick()
    assert not Message.objects.exists()


def test_a_webhook_is_signed_and_tells_of_each_order_once(receiver):
    secret = alert(webhook=receiver.url).secret
    for rows in ([urgent("<!channel>"), urgent("B"), order("Calm")], [order("Calm too")], [urgent("C")]):
        load_orders(rows)
        tick()
    first, second = (Webhook(secret).verify(*call) for call in receiver.calls)
    assert [[item["id"] for item in told["items"]] for told in (first, second)] == [["<!channel>", "B"], ["C"]]
    assert first["text"].startswith("Urgent: 2 orders\nOrder &lt;!channel&gt;: priority")


def test_an_email_arrives_and_an_id_cannot_add_a_header(inbox):
    alert(emails="desk@example.com")
    load_orders([urgent("A\nBcc: other@example.com")])
    tick()
    [email] = inbox
    assert (email["To"], email["Bcc"], email["Subject"]) == (
        "desk@example.com",
        None,
        "Urgent: Order A Bcc: other@example.com",
    )


def test_a_failure_is_tried_again_later_as_the_same_message(receiver, time_machine):
    receiver.statuses += [500, 302]
    alert(webhook=receiver.url)
    load_orders([urgent("A")])
    calls = []
    for minutes in (0, 0.5, 1, 1, 2, 60):
        time_machine.move_to(timezone.now() + timedelta(minutes=minutes))
        tick()
        calls.append(len(receiver.calls))
    assert calls == [1, 1, 2, 2, 3, 3]
    assert len({headers["webhook-id"] for _, headers in receiver.calls}) == 1
    assert json.loads(receiver.calls[-1][0])["count"] == 1


def test_it_gives_up_in_the_end_and_says_why(receiver, time_machine):
    receiver.statuses += [500] * 20
    alerting.send_a_test(alerting.queues()["orders"], alert(webhook=receiver.url))
    for _ in range(12):
        time_machine.move_to(timezone.now() + timedelta(days=1))
        tick()
    assert Message.objects.values_list("attempts", "due_at", "error").get() == (10, None, "The receiver answered 500.")


def test_a_name_that_resolves_to_a_link_local_address_is_not_called(receiver, monkeypatch):
    alerting.send_a_test(alerting.queues()["orders"], alert(webhook=receiver.url))
    with monkeypatch.context() as patch:
        patch.setattr(messaging.socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("169.254.0.1", 80))])
        patch.setattr(messaging, "HTTPConnection", lambda *_, **__: pytest.fail("It tried to connect."))
        perform_waiting_runs()
    assert "link-local" in Message.objects.get().error


@pytest.mark.django_db(transaction=True)
def test_two_schedulers_send_one_message(receiver):
    alert(webhook=receiver.url)
    load_orders([urgent("A")])
    assert at_once(alerting.check_all, alerting.check_all) == [None, None]
    assert Message.objects.count() == 1


def test_the_admin_needs_a_mail_server_for_email_and_logs_no_webhook_address(admin, client_of, receiver):
    client, fields = client_of(admin), {"name": "Urgent", "queue": "orders", "measure": "priority", "threshold": 40}
    assert "No mail server" in client.post("/admin/engine/alert/add/", fields | {"emails": "a@example.com"}).text
    client.post("/admin/engine/alert/add/", fields | {"webhook": receiver.url})
    assert Alert.objects.get().webhook == receiver.url
    assert "password" not in str(AuditEntry.objects.get().details)
