from accounts.access import Screen, job_titles, screens
from accounts.models import Role
from intake.kinds import kinds
from queueing.engine import rulebook
from queueing.engine.event_loading import EventKind
from queueing.engine.item_loading import ItemKind
from queueing.engine.queue import Queue
from queueing.engine.tasks import STUDIES
from scoring.registry.jobs import installed, jobs


def register(queue: Queue, events: type[EventKind] = EventKind) -> None:
    """Makes a queue known to the layers below. Its app calls this once it is ready."""
    jobs[queue.name] = queue
    installed.connect(rulebook.install_defaults, sender=queue)
    queue.studies = {**STUDIES, **queue.studies}
    job_titles[queue.name] = queue.title
    for kind in (ItemKind(queue), events(queue)):
        kinds[kind.name] = kind
    screens.extend(
        [
            Screen(queue.title, "Board", queue.role, f"{queue.name}:board"),
            Screen(queue.title, "Changes", queue.role, f"{queue.name}:changes"),
            Screen(queue.title, "Results", queue.role, f"{queue.name}:results"),
            Screen(queue.title, "Replay", Role.ADMIN, f"{queue.name}:replay"),
            Screen(queue.title, "Model", Role.ADMIN, "registry:versions", (queue.name,)),
            Screen(queue.title, "Rules", Role.ADMIN, f"admin:{queue.name}_{queue.noun}rule_changelist"),
            Screen(queue.title, "Settings", Role.ADMIN, f"admin:{queue.name}_{queue.noun}settings_changelist"),
        ]
    )
