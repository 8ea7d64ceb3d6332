"""What the crowd needs in order to get in, and what it left behind."""

from typing import Any

from django.conf import settings
from django.test import Client

from accounts.models import Ability, ApiKey, Role, User
from background.models import Run, RunState
from queueing.engine.models import Move
from queueing.orders.models import Order
from queueing.orders.queue import orders
from scoring.registry import configuration
from scoring.registry.jobs import jobs


def issue(people: int) -> dict[str, Any]:
    for job in jobs.values():
        configuration.configure(job, {"retrain_nightly": "false"})
    admin = User.objects.get()
    editors = [User.objects.create_user(f"editor{number}", role=Role.DUTY_EDITOR) for number in range(people)]
    _, key = ApiKey.objects.create_key(name="Shop", owner=admin, abilities=Ability.values, jobs=[orders.name])
    return {"key": key, "admin": _session(admin), "editors": list(map(_session, editors))}


def stored() -> dict[str, Any]:
    return {
        "moves": set(Move.objects.values_list("pk", flat=True)),
        "orders": set(Order.objects.values_list("reference", flat=True)),
        "trainings": Run.objects.filter(work="train", state=RunState.DONE).count(),
    }


def _session(user: User) -> str:
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client.cookies[settings.SESSION_COOKIE_NAME].value
