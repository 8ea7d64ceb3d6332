"""The items that the key of a team's member can read."""

from dataclasses import dataclass

from accounts.models import User
from queueing.engine.api import listing
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import Scope, scope_of


@dataclass(frozen=True)
class TeamReach:
    queue: Queue
    scope: Scope

    @classmethod
    def of(cls, queue: Queue, owner: User) -> "TeamReach | None":
        scope = scope_of(owner, queue)
        return None if scope.is_whole else cls(queue, scope)

    def keys(self) -> list[int]:
        return self.queue.live.keys_within(self.scope).tolist()

    def look_up(self, reference: str) -> listing.Entry | None:
        keys = self.queue.schema.items.filter(reference=reference).values_list("pk", flat=True)
        if not self.scope.visible(keys):
            return None
        return listing.look_up(self.queue, [reference], self.scope)[0]
