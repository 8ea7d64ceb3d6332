"""What the settings do when somebody joins or leaves a team, on its page or on their own."""

from collections.abc import Collection, Iterable

from django.contrib import messages
from django.http import HttpRequest
from django.utils.text import get_text_list

from accounts import audit
from accounts.access import signed_in
from accounts.models import User
from queueing.engine.queue import Queue
from queueing.engine.teams.models import Team
from queueing.engine.teams.scope import scope_of


def record_change(
    request: HttpRequest, team: Team, added: Collection[User] = (), removed: Collection[User] = ()
) -> None:
    changes = {"added": names_of(added), "removed": names_of(removed)}
    audit.record(signed_in(request), "Changed a team's members", team, **changes)


def warn_of_leavers(request: HttpRequest, queue: Queue, leavers: Collection[User]) -> None:
    """Somebody who leaves their last team sees more, and not less."""
    limited = [person for person in leavers if person.is_active and not person.is_admin]
    see_all = [person for person in limited if scope_of(person, queue).is_whole]
    if see_all:
        names = get_text_list(list(names_of(see_all)), "and")
        messages.warning(request, f"{names} can now see all {queue.plural}, being in no team.")


def names_of(people: Iterable[User]) -> list[str]:
    return sorted(map(str, people), key=str.casefold)
