"""The orders that each assignee has completed lately."""

from core.arrays import Flags
from core.text import Text
from queueing.engine.ranking.facts import Facts
from queueing.orders.ml import timing
from queueing.orders.ml.pace import RECENT


class Experience:
    def __init__(self, facts: Facts, at: float) -> None:
        completed = facts.items.completed_at
        facts = facts.only((completed <= at) & (completed > at - RECENT)).until(at)
        self.assignee: Text = facts.overlaid(facts.items.assignee, facts.events.assignee)
        orders = timing.as_judged(facts, at)
        self.was_on_time: Flags = ~(orders.completed_at > orders.due_at)
        self._attributes = facts.attributes

    def assignees_of(self, attribute: str, value: str) -> Text:
        """Who did each of the orders that had a value, in its canonical spelling."""
        return self.assignee[self._attributes.text(attribute).where(value.__eq__)]
