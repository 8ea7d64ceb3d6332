"""Which events count as activity for the rules.

Passing an item to somebody does nothing for its customer, so it ends no silence.
"""

import numpy as np

from core.arrays import Flags
from core.spelling import plain_name
from core.text import Text
from queueing.engine.ranking.facts import Facts

ASSIGNING = {"assign", "assigned", "assignment", "reassign", "reassigned", "unassign", "unassigned"}
SAYING_NO_MORE = ASSIGNING | {"update", "updated"}
"""Any other kind of event, such as a reply, is activity whoever it leaves the item with."""


def only_reassigns(facts: Facts) -> Flags:
    """For each event, whether all that it does is to change who has its item."""
    kinds = facts.events["kind"]
    found = ~facts.events.assignee.is_blank
    if found.any():
        found &= kinds.is_blank | kinds.where(lambda kind: plain_name(kind) in SAYING_NO_MORE)
    if "answered" in facts.events:
        found &= np.isnan(facts.events.answered)
    if found.any():
        found &= _changes(facts, facts.items.assignee, facts.events.assignee)
    for name in facts.changes:
        given = facts.changes[name]
        if not given.is_blank[found].all():
            found &= ~_changes(facts, facts.attributes.text(name), given)
    return found


def _changes(facts: Facts, arrived: Text, given: Text) -> Flags:
    """For each event, whether it gives a new value. A log repeats the old ones on every row."""
    events = np.flatnonzero(~given.is_blank)
    events = events[np.argsort(facts.event_rows[events], kind="stable")]
    rows = facts.event_rows[events]
    values = given.codes[events]
    is_an_items_first = np.diff(rows, prepend=-1) > 0
    before = np.roll(values, 1)
    before[is_an_items_first] = arrived[rows[is_an_items_first]].coded_by(given.vocabulary)
    changes = np.zeros(len(given), dtype=bool)
    changes[events] = values != before
    return changes
