"""Gunicorn behind a real Caddy, Redis with TLS, and a mail server that wants TLS and a sign-in. All on loopback."""

import base64
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest
import redis
import requests
from aiosmtpd.smtp import AuthResult
from requests.adapters import HTTPAdapter

from tests.helpers import PASSWORD, order
from tests.operations.processes import ADDRESS, COMPOSE, Installation, Redis, Visitor, eventually, free_port
from tests.receivers import Certificate, mail_server

SET_UP = f"""
from accounts.jobs import job_titles
from accounts.models import *
from recommender.models import Carrier
admin = User.objects.create_user("admin", {PASSWORD!r}, roles=[Role.ADMIN])
Carrier.objects.create(reference="Acme", revision=0)
print(ApiKey.objects.create_key(name="Shop", owner=admin, abilities=Ability.values, jobs=list(job_titles))[1])
"""
SEND_AN_EMAIL = """
from background import messaging
from background.models import Message
messaging.send("email", "desk@example.com", "Hello", "Body", {}, "")
messaging.deliver(None, print)
print(Message.objects.get().error)
"""
MAIL_PASSWORD = "a/b+c$d"


class FromAddress(HTTPAdapter):
    def __init__(self, address):
        self.address = address
        super().__init__()

    def init_poolmanager(self, *args, **options):
        super().init_poolmanager(*args, **options, source_address=(self.address, 0))


class Production(Installation):
    def __init__(self, folder, program, redis_url):
        super().__init__(folder, program)
        self.port, self.address = free_port(), f"https://localhost:{free_port()}"
        # With the slash that people copy from their browser.
        self.env |= {
            "REDIS_URL": redis_url,
            "ORDERSITE_URL": f"{self.address}/",
            "ORDERSITE_TRUSTED_PROXIES": "localhost",
        }
        self.authority = folder / "caddy/pki/authorities/local/root.crt"

    def open(self):
        self.output("upgrade")
        self.key = self.output("shell", "--verbosity=0", "-c", SET_UP).strip()
        self.start("serve", f"--port={self.port}", "--processes=2", until="Ordersite is at")
        self._start_caddy()
        eventually(self._answers, seconds=90)

    def visitor(self, source="127.0.0.1"):
        visitor = Visitor(self.address)
        visitor.verify, visitor.headers["Referer"] = str(self.authority), self.address
        visitor.mount("https://", FromAddress(source))
        return visitor

    def api(self, method, path, body):
        """An iterator is sent in chunks, with no length."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        return self.visitor().request(method, f"{self.address}/api/v1/{path}", data=body, headers=headers, timeout=60)

    def _start_caddy(self):
        """By the compose file's own command. A stand-in for the program keeps what it would run to loopback."""
        (programs := self.folder / "bin").mkdir()
        (programs / "caddy").write_text('#!/bin/sh\necho "$@"\n')
        (programs / "caddy").chmod(0o700)
        command = COMPOSE["services"]["proxy"]["command"]
        command = command.split() if isinstance(command, str) else command
        command = [word.replace("$$", "$") for word in command]
        env = self.env | {"PATH": f"{programs}:{self.env['PATH']}"}
        _, _, site, _, upstream = subprocess.check_output(command, env=env, text=True).split()
        assert upstream == "web:8000"
        (self.folder / "Caddyfile").write_text(
            f"{{\n admin off\n skip_install_trust\n auto_https disable_redirects\n}}\n"
            f"{site} {{\n bind 127.0.0.1\n reverse_proxy 127.0.0.1:{self.port}\n}}\n"
        )
        assert site == self.address
        home = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder))
        with (self.folder / "caddy.log").open("w") as log:
            self.caddy = subprocess.Popen(["caddy", "run"], cwd=self.folder, env=self.env | home, stderr=log)

    def _answers(self):
        assert self.caddy.poll() is None, (self.folder / "caddy.log").read_text()
        with suppress(requests.RequestException, OSError):
            return self.visitor().read("/health/")


@pytest.fixture(scope="module")
def site(tmp_path_factory, pytestconfig, redis_server):
    if not shutil.which("caddy"):
        pytest.skip("needs caddy on PATH")
    made = Production(tmp_path_factory.mktemp("production"), pytestconfig.getoption("--program"), redis_server.url)
    try:
        made.open()
        yield made
    finally:
        made.kill()
        with suppress(AttributeError):
            made.caddy.kill()


def chunks(body):
    text = json.dumps(body).encode()
    return iter([text[:10], text[10:]])


def test_a_chunked_post_and_a_chunked_patch_are_stored(site):
    assert site.api("POST", "orders/", chunks(order("A"))).status_code == 201
    site.api("PATCH", "matching/preferences/?carrier=Acme", chunks({"home": "Reno, NV"}))
    assert site.sql("SELECT home FROM recommender_carrier") == [("Reno, NV",)]
    assert site.api("POST", "orders/", chunks({"id": "x" * 11_000_000})).status_code == 413


def test_an_idle_connection_outlasts_the_proxys_patience(site):
    with closing(HTTPConnection("127.0.0.1", site.port)) as connection:
        for pause in (4, 0):
            connection.request("GET", "/health/")
            assert connection.getresponse().read()
            time.sleep(pause)
    arguments = subprocess.check_output(["ps", "-ww", "-o", "args=", str(site.started[0].pid)], text=True)
    assert int(arguments.partition("--keep-alive=")[2].split()[0]) > 120


def test_a_strangers_wrong_passwords_do_not_lock_the_admin_out(site):
    stranger = site.visitor("127.0.0.2")
    stranger.headers["X-Forwarded-For"] = "127.0.0.3"
    with pytest.raises(requests.HTTPError, match="429"):
        [stranger.submit("/sign-in/", username="admin", password="wrong") for _ in range(5)]
    assert "Sign out" in site.visitor("127.0.0.3").submit("/sign-in/", username="admin", password=PASSWORD)


def test_browsers_are_told_to_keep_to_https_for_this_name_alone(site):
    assert site.visitor().get(f"{site.address}/sign-in/").headers["Strict-Transport-Security"] == "max-age=15552000"


def test_a_worker_leaves_other_applications_tasks_in_redis(installation, redis_server):
    body = base64.b64encode(b"[[], {}, {}]").decode()
    delivery = {
        "body_encoding": "base64",
        "delivery_tag": "1",
        "delivery_info": {"exchange": "", "routing_key": "celery"},
    }
    theirs = {"body": body, "content-type": "application/json", "content-encoding": "utf-8", "properties": delivery}
    with redis.from_url(redis_server.url) as client:
        client.lpush("celery", json.dumps(theirs | {"headers": {"task": "shop.send_receipt", "id": "1"}}))
        installation.env["REDIS_URL"] = redis_server.url
        installation.output("upgrade")
        for command in ("worker", "scheduler"):
            installation.start(command)
        eventually(lambda: installation.sql("SELECT 1 FROM background_pulse WHERE part = 'tick'"))
        assert client.llen("celery") == 1


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("certificate"))


def test_redis_over_tls_must_have_a_certificate_that_is_trusted_and_its_own(installation, certificate):
    port = free_port()
    server = Redis(installation.folder)
    server.start(
        f"--tls-port {port} --tls-cert-file {certificate.path} --tls-key-file {certificate.key} --tls-auth-clients no"
    )
    connect = "from ordersite.celery import app\napp.connection().ensure_connection(max_retries=0).default_channel"

    def connects(host, **env):
        installation.env |= {"REDIS_URL": f"rediss://{host}:{port}/0"} | env
        return installation.run("shell", "--verbosity=0", "-c", connect).returncode == 0

    try:
        assert not connects("localhost")
        assert connects("localhost", SSL_CERT_FILE=str(certificate.path))
        assert not connects("127.0.0.1")
    finally:
        server.stop()


@pytest.mark.filterwarnings("ignore:::aiosmtpd")
@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_mail_goes_over_tls_with_a_sign_in_and_only_to_a_server_that_is_trusted(installation, certificate, scheme):
    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me", MAIL_PASSWORD.encode()), handled=False)

    secured = {"tls_context": certificate.for_a_server, "require_starttls": True}
    if scheme == "smtp+ssl":
        secured = {"ssl_context": certificate.for_a_server, "auth_require_tls": False}
    server = mail_server(authenticator=check, auth_required=True, **secured)
    installation.env["EMAIL_URL"] = f"{scheme}://me:{MAIL_PASSWORD}@localhost:{server.port}"
    try:
        installation.output("upgrade")
        assert "CERTIFICATE_VERIFY_FAILED" in installation.output("shell", "--verbosity=0", "-c", SEND_AN_EMAIL)
        installation.sql("DELETE FROM background_message")
        installation.env["SSL_CERT_FILE"] = str(certificate.path)
        assert installation.output("shell", "--verbosity=0", "-c", SEND_AN_EMAIL).strip() == ""
        assert [email["Subject"] for email in server.handler] == ["Hello"]
    finally:
        server.stop()


def test_health_answers_while_the_database_is_frozen(installation, postgresql):
    installation.env["DATABASE_URL"] = postgresql.create("frozen")
    address = installation.start("serve", "--port=0", until=ADDRESS)[1]
    eventually(lambda: Visitor(address).read("/health/"))
    processes = [pid for (pid,) in installation.sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")]
    processes.append(int((postgresql.folder / "cluster/postmaster.pid").read_text().split()[0]))

    def signal_all(number):
        for pid in processes:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    signal_all(signal.SIGSTOP)
    try:
        assert Visitor("").get(f"{address}/health/", timeout=30).status_code == 503
    finally:
        signal_all(signal.SIGCONT)
