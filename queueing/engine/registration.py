from functools import partial

from accounts import jobs
from accounts.access import Screen, screens
from accounts.models import Role
from intake.api.reach import reaches
from queueing.engine import selectors
from queueing.engine.api.reach import TeamReach
from queueing.engine.deadlines.offer import TargetsOffer
from queueing.engine.deadlines.services import follow_settings
from queueing.engine.loading.events import EventKind
from queueing.engine.loading.items import ItemKind
from queueing.engine.loading.undoing import ItemUndoRules
from queueing.engine.queue import Queue, settings_saved
from queueing.engine.rules import defaults, rulebook
from queueing.engine.tasks import STUDIES
from scoring.registry import registration
from scoring.registry.jobs import installed, version_published


def register(queue: Queue, events: type[EventKind] = EventKind) -> None:
    """Its app calls this once it is ready."""
    queue.studies = {**STUDIES, **queue.studies}
    installed.connect(rulebook.install_defaults, sender=queue)
    version_published.connect(defaults.follow_the_model, sender=queue)
    staff_noun = queue.role.label.lower()
    jobs.usual_nouns[queue.name] = jobs.Nouns(queue.item_name, queue.name, staff_noun, "assignee")
    jobs.assignee_lists.append(partial(selectors.assignee_names, queue))
    tabs = [
        ("Board", queue.role, f"{queue.name}:board"),
        ("Changes", queue.role, f"{queue.name}:changes"),
        ("Results", queue.role, f"{queue.name}:results"),
        ("Replay", Role.ADMIN, f"{queue.name}:replay"),
        ("Rules", Role.ADMIN, f"admin:{queue.name}_{queue.item_name}rule_changelist"),
    ]
    items = ItemKind(queue)
    if queue.schema.has_deadlines:
        settings_saved.connect(follow_settings, sender=queue)
    if queue.schema.deadlines:
        items.offer = TargetsOffer(queue)
    log = events(queue)
    items.undo_rules = ItemUndoRules(queue)
    log.undo_rules = items.undo_rules
    reaches[queue.name] = partial(TeamReach.of, queue)
    registration.register(queue, [items, log], tabs)
    if queue.schema.has_deadlines:
        targets = "admin:engine_target_changelist"
        own = f"queue={queue.name}"
        screens.append(Screen(queue.name, "Targets", Role.ADMIN, targets, query=own))
