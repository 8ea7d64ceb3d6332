"""The kinds of work that can be started by name, and what the scheduler checks on every tick."""

from collections.abc import Callable
from dataclasses import dataclass

from background.models import Run

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Work:
    perform: Callable[[Run, Progress], str]
    """Returns a sentence about the result. It must be safe to repeat after a crash."""
    slow: bool = False
    """Slow work shares one lane, so that a worker with two slots always has one free for quick work."""


works: dict[str, Work] = {}

schedules: list[Callable[[], None]] = []
"""Each looks at the clock and the database, and starts whatever has fallen due."""
