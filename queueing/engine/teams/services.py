"""What editing teams needs, wherever it is done."""

import numpy as np
from django.core.exceptions import ValidationError

from accounts import jobs
from core.text import Text
from intake.selectors import attribute_names
from intake.storing import revisions
from queueing.engine.queue import Queue, queues
from queueing.engine.ranking.facts import as_spelt_among
from queueing.engine.teams import values


def shown_queues() -> list[Queue]:
    return [queue for name, queue in queues().items() if not jobs.is_hidden(name)]


def testable(queue: Queue) -> list[str]:
    """The columns that a team can be chosen by."""
    return [*attribute_names(queue.name), *queue.schema.text_names]


def values_in_use(queue: Queue, attribute: str) -> list[str]:
    """Those that open items have, the commonest first."""
    pool = queue.live.current().pool
    column = Text.blank(0)
    for items in filter(None, (pool.ranked, pool.changed)):
        name = as_spelt_among(items.attributes.arrays, attribute)
        column = column.followed_by(items.attributes.text(name))
    counts = np.bincount(column.codes[~column.is_blank])
    codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [column.vocabulary.values[code] for code in codes.tolist()]


def require_quotation_marks(queue: Queue, attribute: str, written: str) -> None:
    """Without them, a team for `Acme, Inc.` would get the items of `Acme`."""
    if len(values.listed_in(written)) <= 1:
        return
    for value in values_in_use(queue, attribute):
        if "," in value and values.is_split(value, written):
            advice = f"Put {value} in quotation marks, or its comma makes it several values."
            raise ValidationError({"value": advice})


def announce() -> None:
    """Makes open boards follow a change to any team."""
    for name in sorted(queues()):
        revisions.announce(name)
