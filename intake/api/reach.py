"""Keys whose owners see only a part of a job, such as the members of a team."""

from collections.abc import Callable
from typing import Any, Protocol

from accounts.models import User


class Reach(Protocol):
    """Somebody's part of a job's own records."""

    def keys(self) -> list[int]:
        """Oldest first."""

    def look_up(self, reference: str) -> dict[str, Any] | None:
        """None for a record that is beyond it, as for one that does not exist."""


reaches: dict[str, Callable[[User], Reach | None]] = {}
"""By job. Somebody who sees all of a job has none."""


def reach_of(user: User, job: str) -> Reach | None:
    return reaches[job](user) if job in reaches else None
