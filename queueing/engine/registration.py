from accounts.access import Screen, screens
from accounts.models import Role
from intake.kinds import kinds
from queueing.engine.event_loading import EventKind
from queueing.engine.item_loading import ItemKind
from queueing.engine.queue import Queue
from scoring.registry.jobs import jobs


def register(queue: Queue) -> None:
    """Makes a queue known to the layers below. Its app calls this once it is ready."""
    jobs[queue.name] = queue
    for kind in (ItemKind(queue.name, queue.schema), EventKind(queue.noun, queue.name, queue.schema)):
        kinds[kind.name] = kind
    screens.extend(
        [
            Screen(queue.title, queue.role, f"{queue.name}:board"),
            Screen("Model", Role.ADMIN, "registry:versions", (queue.name,)),
            Screen("Rules", Role.ADMIN, f"admin:{queue.name}_{queue.noun}rule_changelist"),
        ]
    )
