"""What people can do to an item. Each queue picks from these, and adds its own."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from accounts.models import User
from queueing.engine.ranking.facts import HELD, RESUMED

UNDO = "undo"


@dataclass(frozen=True)
class Act:
    key: str
    title: str
    done: str
    """As a timeline says it."""
    shortcut: str = ""
    asks: Literal["", "text", "time", "note", "colleague"] = ""
    """A note is text that may be left out. A colleague can come with one."""
    prompt: str = ""
    sets: str = ""
    """One of the item's times, which becomes now, or a changing column, which takes the answer."""
    logs: dict[str, object] = field(default_factory=dict)
    """The columns of an event that it adds."""
    logs_time_as: str = ""
    """The event's column that takes the answer, for an act that logs and asks for a time."""
    finishes: bool = False
    """The person is done with the item for now, so they let go and the board opens the next."""
    is_common: bool = False
    """Whether it has a button of its own. The others are in a menu."""


@dataclass(frozen=True)
class Answer:
    """To what an act asks.

    A time is either `until`, or some `hours` or `days` on from now or from the present deadline.
    The hours of an extension are working hours.
    """

    text: str = ""
    until: datetime | None = None
    hours: float | None = None
    days: float | None = None
    to: User | None = None

    @property
    def length(self) -> timedelta:
        return timedelta(days=self.days or 0, hours=self.hours or 0)


TAKE = Act("take", "I'm on it", "Taken", "i")
TAKE_OVER = Act("take_over", "Take over", "Taken over", asks="note")
HAND_OVER = Act(
    "hand_over",
    "Hand over",
    "Handed over",
    "p",
    asks="colleague",
    prompt="Hand over to",
    finishes=True,
)
LET_GO = Act("let_go", "Let go", "Let go")
ASSIGN = Act(
    "assign",
    "Assign",
    "Assigned",
    "a",
    asks="text",
    prompt="Assign to",
    sets="assignee",
    is_common=True,
)
UNASSIGN = Act("unassign", "Unassign", "Unassigned", sets="assignee")
SNOOZE = Act("snooze", "Snooze", "Snoozed", "s", asks="time", prompt="Snooze for", finishes=True)
NOTE = Act("note", "Add a note", "Note", "n", asks="text", prompt="Note")
DISAGREE = Act(
    "disagree",
    "Disagree with the score",
    "Disagreed",
    "g",
    asks="text",
    prompt="Why is the score wrong?",
)
HOLD = Act(
    "hold",
    "Put on hold",
    "Put on hold",
    "h",
    asks="text",
    prompt="What is it waiting for?",
    logs={"kind": HELD},
    finishes=True,
)
RESUME = Act("resume", "Resume", "Resumed", "r", logs={"kind": RESUMED})
CLOSE = Act(
    "close",
    "Remove, outcome unknown",
    "Closed with its outcome unknown",
    sets="unknown_at",
    finishes=True,
)
REOPEN = Act("reopen", "Reopen", "Reopened")

SHARING = [TAKE, TAKE_OVER, HAND_OVER, LET_GO]
"""Every queue has these, by which colleagues divide the work."""
CLAIMS = [TAKE.key, TAKE_OVER.key, HAND_OVER.key]
NOTES = [NOTE.key, TAKE_OVER.key, HAND_OVER.key, DISAGREE.key]
