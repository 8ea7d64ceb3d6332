"""The people who work a queue: what the data calls them, and which items they can see."""

from collections import Counter, defaultdict

from django.db.models import QuerySet

from accounts.models import Role, User, people_with
from core.caching import cached
from core.spelling import canonical
from queueing.engine.queue import Queue
from queueing.engine.teams.scope import Scope, limited_people


def staff_of(queue: Queue) -> QuerySet[User]:
    return people_with(queue.role, Role.ADMIN).filter(is_active=True)


def as_assignee(person: User) -> str:
    """What is stored when work is assigned to them."""
    return person.assignee or str(person)


class Staff:
    """As they are for one request. Nothing is read until it is needed."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    @cached
    def people(self) -> list[User]:
        return sorted(staff_of(self._queue), key=lambda person: str(person).casefold())

    @cached
    def by_name(self) -> dict[str, User]:
        """By the canonical spelling of their own names, and of those that the data has for them.

        A name that two people share means neither.
        """
        shared = Counter(canonical(str(person)) for person in self.people)
        found = {canonical(str(person)): person for person in self.people}
        found = {name: person for name, person in found.items() if shared[name] == 1}
        linked = [person for person in self.people if person.assignee]
        return found | {canonical(person.assignee): person for person in linked}

    @cached
    def members_by_scope(self) -> dict[Scope, list[int]]:
        """Of those who don't see everything."""
        members = defaultdict(list)
        for person, scope in limited_people(self._queue).items():
            members[scope].append(person)
        return members

    def named(self, assignee: str | None) -> User | None:
        return self.by_name.get(canonical(assignee)) if assignee else None

    def name_of(self, assignee: str | None) -> str | None:
        """A colleague goes by their own name, whatever the data calls them."""
        person = self.named(assignee)
        return str(person) if person else assignee

    def sees(self, person: User, key: int) -> bool:
        limits = [scope for scope, members in self.members_by_scope.items() if person.pk in members]
        return all(scope.visible([key]) for scope in limits)

    def who_see(self, keys: list[int]) -> list[User]:
        shut_out = []
        for scope, members in self.members_by_scope.items():
            if scope.visible(keys) != keys:
                shut_out += members
        return [person for person in self.people if person.pk not in shut_out]
