"""A loaded queue, as its people and programs reach it.

It uses only commands, addresses and tables, so that the released version can be measured in the
same way.
"""

import io
import time
from collections.abc import Callable
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any, TypedDict

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from accounts.models import Ability, ApiKey, Role, User
from scoring.registry import configuration, services
from scoring.registry.jobs import jobs
from scoring.registry.models import ModelVersion


class Passes(TypedDict):
    keys: list[str]
    admin: str
    editors: list[str]


def prepare(queue: str, files: dict[str, Path]) -> None:
    """Loads a file of each kind, and publishes a model."""
    for kind, path in files.items():
        _command("load", kind, path)
    admin = _new_person("admin", Role.ADMIN)
    for job in jobs.values():
        configuration.configure(job, {"retrain_nightly": "false"})
    # Generated items hold little to learn, so training might not publish their model.
    services.train(jobs[queue], timezone.now(), lambda *_: None)
    services.publish(ModelVersion.objects.get(), admin)
    jobs[queue].rescore()


def hold_the_model() -> None:
    """Training goes on, and publishes nothing."""
    apps.get_model("registry.Publication").objects.update(holds=True)


def issue_passes(people: int) -> Passes:
    admin = User.objects.get(username="admin")
    editors = [_new_person(f"editor{number}", Role.DUTY_EDITOR) for number in range(people)]
    sessions = [
        browser_of(user).cookies[settings.SESSION_COOKIE_NAME].value for user in [admin, *editors]
    ]
    return Passes(keys=[_new_key(admin) for _ in range(3)], admin=sessions[0], editors=sessions[1:])


def stored() -> dict[str, Any]:
    """What a crowd has left behind."""
    return {
        "moves": set(apps.get_model("engine.Move").objects.values_list("pk", flat=True)),
        "orders": set(apps.get_model("orders.Order").objects.values_list("reference", flat=True)),
        "trainings": apps.get_model("background.Run")
        .objects.filter(work="train", state="done")
        .count(),
    }


class Office:
    """Whole requests, from the middleware to the last byte."""

    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.admin = User.objects.get(username="admin")
        self.browser = browser_of(self.admin)
        headers = {"Authorization": f"Bearer {_new_key(self.admin)}"}
        self._program = Client(SERVER_NAME="localhost", headers=headers)
        self._numbers = count()

    def page(self, address: str) -> bytes:
        response = self.browser.get(address)
        assert response.status_code == 200, response  # noqa: PLR2004
        return response.getvalue()

    def get(self, path: str) -> Any:
        return self._program.get(f"/api/v1/{path}").json()

    def post(self, path: str, body: object) -> Any:
        response = self._program.post(f"/api/v1/{path}/", body, content_type="application/json")
        assert response.status_code in (200, 201), response.content
        return response.json()

    def trivial_request(self) -> None:
        """The floor: a key is checked, and an empty list is counted."""
        assert self.get("carriers/")["count"] == 0

    def ranked_ids(self, how_many: int, page: int = 1) -> list[str]:
        entries = self.get(f"queues/{self.queue}/?page_size={how_many}&page={page}")["results"]
        return [entry["id"] for entry in entries]

    def write_new(self, like: dict[str, str], *, has_deadline: bool = True) -> None:
        """Sends an item that has just come in, with the attributes of another."""
        now = timezone.now()
        due = now + timedelta(days=9) if has_deadline else None
        times: dict[str, dict[str, object]] = {
            "orders": {"placed_at": now, "due_at": due},
            "tickets": {"opened_at": now, "customer": "Customer 7"},
            "leads": {"created_at": now},
        }
        reference = f"API {time.time()} {next(self._numbers)}"
        answer = self.post(self.queue, like | times[self.queue] | {"id": reference})
        assert answer["probability"] or "trial" in answer["reasons"][0]
        assert answer["rank"] > 0

    def write_event(self, reference: str) -> None:
        noun = self.queue.removesuffix("s")
        team = f"Team {next(self._numbers)}"
        event = {f"{noun}_id": reference, "at": timezone.now(), "kind": "chased", "team": team}
        assert self.post(f"{noun}_events", event)["rank"] > 0


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def _command(*arguments: object) -> None:
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def _new_person(username: str, role: Role) -> User:
    # In the released version, a person has one role.
    roles = {"roles": [role]} if hasattr(User, "roles") else {"role": role}
    return User.objects.create_user(username, **roles)


def _new_key(owner: User) -> str:
    _, key = ApiKey.objects.create_key(
        name="Shop", owner=owner, abilities=Ability.values, jobs=list(jobs)
    )
    return key


def browser_of(user: User) -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client
