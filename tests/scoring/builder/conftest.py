import io
import json

import pytest

from accounts.models import Role, User
from scoring.builder.demo.simulation import subscribers
from tests.helpers import PASSWORD, command


def as_file(content, name="subscribers.csv"):
    file = io.BytesIO((content if isinstance(content, str) else content.to_csv(index=False)).encode())
    file.name = name
    return file


@pytest.fixture
def table():
    return subscribers(800)


@pytest.fixture
def analyst(db):
    return User.objects.create_user("analyst", PASSWORD, roles=[Role.ANALYST])


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else as_file(content).read())
        return path

    return save


@pytest.fixture
def build(db, saved):
    """The command's JSON."""

    def build_from(content, *options, target="cancelled"):
        return json.loads(command("build_model", saved(content), "--target", target, "--json", *options))

    return build_from
