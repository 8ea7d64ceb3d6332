"""A webhook and a mail server, both on loopback."""

import socket
import ssl
import subprocess
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller


@pytest.fixture
def receiver():
    """It answers with each of `statuses` and then with 200. One may be a status with headers, or raw bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            answer = server.statuses.pop(0) if server.statuses else 200
            if isinstance(answer, bytes):
                self.wfile.write(answer)
                return
            status, headers = answer if isinstance(answer, tuple) else (answer, {"Location": "/elsewhere"})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook/password"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Inbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content))
        return "250 OK"


def mail_server(**options):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    controller = Controller(Inbox(), hostname="127.0.0.1", port=port, **options)
    controller.start()
    return controller


@pytest.fixture
def inbox(settings):
    server = mail_server()
    settings.EMAIL_URL, settings.EMAIL_BACKEND = "set", "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    yield server.handler
    server.stop()


class Certificate:
    """For localhost, signed by itself. A process trusts it if SSL_CERT_FILE names its `path`."""

    def __init__(self, folder):
        self.path, self.key = folder / "certificate.pem", folder / "key.pem"
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
        subprocess.run([*command.split(), "-keyout", self.key, "-out", self.path], check=True, capture_output=True)

    @property
    def for_a_server(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path, self.key)
        return context
