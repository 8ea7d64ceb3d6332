"""What editing teams needs, wherever it is done."""

from intake.selectors import attribute_names
from intake.storing import revisions
from queueing.engine.queue import Queue, queues


def testable(queue: Queue) -> list[str]:
    """The columns that a team can be chosen by."""
    return [*attribute_names(queue.name), *queue.schema.text_names]


def announce() -> None:
    """Makes open boards follow a change to any team."""
    for name in sorted(queues()):
        revisions.announce(name)
