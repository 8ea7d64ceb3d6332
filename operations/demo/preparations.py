"""How far each job's preparation has got. A file holds it, which outlasts an interruption."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from django.conf import settings


@dataclass(frozen=True)
class Preparation:
    step: str = "Waiting for its turn"
    share: float | None = None
    is_done: bool = False
    has_failed: bool = False


def of(job: str) -> Preparation:
    try:
        return Preparation(**json.loads(_file_of(job).read_text()))
    except FileNotFoundError:
        return Preparation()


def note(job: str, preparation: Preparation) -> None:
    file = _file_of(job)
    file.parent.mkdir(exist_ok=True)
    # Renamed into place, so that no page reads half of it.
    unfinished = file.with_suffix(".new")
    unfinished.write_text(json.dumps(asdict(preparation)))
    unfinished.replace(file)


def _file_of(job: str) -> Path:
    return settings.DATA_DIR / "preparations" / f"{job}.json"
