"""The pages on which one setting is tried out, and then saved."""

from django.contrib import messages
from django.db import transaction

from accounts import merging
from accounts.access import SignedInRequest
from intake.storing import revisions
from queueing.journeys.queue import JourneyQueue
from scoring.registry import configuration


@transaction.atomic
def save(request: SignedInRequest, queue: JourneyQueue, settings: dict[str, str]) -> bool:
    """False if somebody else has made another choice since the page was opened."""
    revisions.lock(queue.name)
    theirs = queue.choice()
    shown = request.POST.get("shown", theirs)
    configuration.configure(queue, settings, request.user)
    yours = queue.choice()
    if theirs in (shown, yours):
        messages.success(request, "Saved. The board follows at once.")
        return True
    transaction.set_rollback(True)
    messages.warning(request, merging.clash(f"“{theirs}”", f"“{yours}”"))
    return False
