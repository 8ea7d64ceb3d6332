"""The menu on a report's page that narrows it to one team."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import QueryDict

from accounts.access import SignedInRequest
from queueing.engine.definition import QueueDefinition
from queueing.engine.teams.scope import Scope, TeamData, scope_of, teams_of


@dataclass(frozen=True)
class TeamChoice:
    scope: Scope
    """What the page shows."""
    widest: Scope
    teams: tuple[TeamData, ...]

    @classmethod
    def of(cls, request: SignedInRequest, queue: QueueDefinition) -> "TeamChoice":
        user = request.user
        scope = scope_of(user, queue, request.GET.get("team", ""))
        return cls(scope, scope_of(user, queue), teams_of(user, queue))

    @property
    def is_fixed(self) -> bool:
        return len(self.widest.teams) == 1

    @property
    def chosen(self) -> str:
        return "" if self.scope == self.widest else self.scope.ids

    @property
    def query(self) -> QueryDict:
        """For links that keep the choice."""
        return QueryDict(urlencode(self.scope.query if self.chosen else {}))

    @property
    def widest_title(self) -> str:
        return "All teams" if self.widest.is_whole else "All my teams"
