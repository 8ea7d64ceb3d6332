"""Email and webhooks. A message is a row, so that it survives a restart and is tried again after a failure."""

import base64
import hmac
import html
import ipaddress
import json
import socket
import time
from contextlib import closing
from datetime import timedelta
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.utils import timezone

from background import services
from background.catalogue import Progress, Work, schedules, works
from background.models import Message, Run

WORK = "send messages"
MOST_ATTEMPTS = 10
FIRST_PAUSE = timedelta(minutes=1)
TIMEOUT = 10
SECRET_PREFIX = "whsec_"


def send(channel: str, address: str, subject: str, body: str, data: dict[str, Any], secret: str) -> None:
    subject = " ".join(subject.split())
    Message.objects.create(channel=channel, address=address, subject=subject, body=body, data=data, secret=secret)
    services.start(WORK)


def deliver(run: Run, progress: Progress) -> str:
    sent, unreachable = 0, dict[str, str]()
    for message in _due():
        # One receiver that is down must not hold up the others with a timeout for each of its messages.
        message.error = unreachable.get(message.address) or _attempt(message)
        message.attempts += 1
        if message.error:
            unreachable[message.address] = message.error
            pause = FIRST_PAUSE * 2 ** (message.attempts - 1)
            message.due_at = timezone.now() + pause if message.attempts < MOST_ATTEMPTS else None
        else:
            message.due_at, message.sent_at, sent = None, timezone.now(), sent + 1
        message.save()
    return f"Sent {sent:,}."


def deliver_when_due() -> None:
    if _due().exists():
        services.start(WORK)
    Message.objects.filter(due_at=None, created_at__lt=timezone.now() - services.KEEP_FOR).delete()


def register() -> None:
    works[WORK] = Work(deliver)
    schedules.append(deliver_when_due)


def _due() -> QuerySet[Message]:
    return Message.objects.filter(due_at__lte=timezone.now()).order_by("pk")


def _attempt(message: Message) -> str:
    """Why it failed, if it did."""
    try:
        return _post(message) if message.channel == Message.Channel.WEBHOOK else _email(message)
    except (OSError, HTTPException, ValueError) as error:
        return f"{type(error).__name__}: {getattr(error, 'strerror', None) or error}"


def _email(message: Message) -> str:
    if not settings.EMAIL_URL:
        return "EMAIL_URL is not set."
    EmailMessage(message.subject, message.body, to=[message.address]).send()
    return ""


def _post(message: Message) -> str:
    """Signed as standardwebhooks.com describes. Redirects are not followed."""
    url = urlsplit(message.address)
    for *_, (address, *_) in socket.getaddrinfo(url.hostname, url.port, type=socket.SOCK_STREAM):
        found = ipaddress.ip_address(address)
        if (getattr(found, "ipv4_mapped", None) or found).is_link_local:
            return "Its address is link-local, which is where cloud machines keep their credentials."
    # Slack reads <...> as a link or a mention, and asks for just these three characters to be escaped.
    body = json.dumps({"text": html.escape(f"{message.subject}\n{message.body}", quote=False)} | message.data).encode()
    sent_at = str(int(time.time()))
    key = base64.b64decode(message.secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message.token}.{sent_at}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": str(message.token), "webhook-timestamp": sent_at, "webhook-signature": f"v1,{signature}"}
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    with closing(connect(url.hostname or "", url.port, timeout=TIMEOUT)) as receiver:
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        receiver.request("POST", path, body, headers | {"Content-Type": "application/json"})
        status = receiver.getresponse().status
    return "" if HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES else f"The receiver answered {status}."
