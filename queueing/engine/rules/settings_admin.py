"""What every queue's page of settings has. Each adds its own parts and words."""

from collections.abc import Mapping, Sequence

from queueing.engine.queue import Queue
from scoring.registry.admin import SettingsAdmin


class QueueSettingsAdmin(SettingsAdmin):
    job: Queue
    parts: Mapping[str, Sequence[str]] = {
        "The board": ["row_attributes", "link_pattern", "claim_hours", "move_hours"],
        "Results": ["flagged_rows"],
        "Model": ["retrain_nightly"],
    }
    words: Mapping[str, tuple[str, str]] = {
        **SettingsAdmin.words,
        "calendar": ("Working hours", "Time outside this calendar's hours does not count."),
        "row_attributes": (
            "Columns to show on each row",
            "Put commas between them. Leave blank and Ordersite picks a few.",
        ),
        "link_pattern": (
            "Link to your own system",
            "The web address of {a_noun}, with {{id}} where its id goes, such as "
            "https://example.com/view/{{id}}. Each one then has an “Open in” link.",
        ),
        "claim_hours": (
            "Hours that somebody holds {a_noun}",
            "After this, {a_noun} that they took is free for others again.",
        ),
        "move_hours": (
            "Hours that a move lasts",
            "After this, {a_noun} that somebody dragged returns to its ranked place.",
        ),
        "flagged_rows": (
            "Rows that staff get to",
            "Results counts {a_noun} as flagged once it has been this high on the board.",
        ),
    }

    def worded(self, text: str) -> str:
        return self.job.worded(text)
