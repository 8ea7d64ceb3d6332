"""What every job's training hands to the registry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scoring.ml.judging.estimates import ONCE_IN_A_HUNDRED

# Refitting on nearly the same rows moves the loss by about this much, by chance alone.
TOLERANCE = 0.02

Json = dict[str, Any]
"""A version's parameters or figures, whose shape only its job knows."""


@dataclass(frozen=True)
class Candidate:
    """A freshly trained model, with the evidence for deciding whether it should serve."""

    parameters: Json
    learned_until: float
    figures: Json
    """With `held_out`, `leaks`, `kept_out`, `used`, and `lead_over_guessing` in standard errors."""
    contest: Callable[[Json, float], tuple[float, float]]
    """Takes a rival's parameters and `learned_until`. Gives its own loss, and then the rival's."""

    @property
    def beats_guessing(self) -> bool:
        return bool(self.figures["lead_over_guessing"] > ONCE_IN_A_HUNDRED)

    def outdates(self, rival_figures: Json) -> bool:
        """Whether a rival answers another question, or uses a column that no model may now use."""
        if self.figures.get("question") != rival_figures.get("question"):
            return True
        barred = {*self.figures["leaks"], *self.figures["kept_out"]}
        return not barred.isdisjoint(rival_figures["used"])

    def objection(self, rival: tuple[Json, float] | None) -> str:
        """Why it should not replace the published model, if there is a reason."""
        if not self.beats_guessing:
            return "On days that it had not seen, it was not clearly better than guessing."
        if rival is None:
            return ""
        loss, rival_loss = self.contest(*rival)
        excess = loss / rival_loss - 1
        if excess > TOLERANCE:
            return (
                f"On the same recent days, its error was {excess:.0%} above that of the published "
                "model."
            )
        return ""
