import pytest

from tests.helpers import command


@pytest.fixture
def load(db, tmp_path):
    def load_text(content, *options, kind="orders", name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("load", kind, path, *options).strip()

    return load_text
