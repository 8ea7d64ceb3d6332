from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scoring.ml.judging.estimates import ONCE_IN_A_HUNDRED

# Refitting on nearly the same rows moves the loss by about this much, by chance alone.
TOLERANCE = 0.02


@dataclass(frozen=True)
class Candidate:
    """A freshly trained model, with the evidence for deciding whether it should serve."""

    parameters: dict[str, Any]
    learned_until: float
    figures: dict[str, Any]
    """With the held-out figures under `held_out`, and its `lead_over_guessing` in standard errors."""
    contest: Callable[[dict[str, Any], float], tuple[float, float]]
    """Given a rival's parameters and `learned_until`: this model's loss and the rival's, on the same recent days."""

    @property
    def beats_guessing(self) -> bool:
        return bool(self.figures["lead_over_guessing"] > ONCE_IN_A_HUNDRED)

    def outdates(self, rival_figures: dict[str, Any]) -> bool:
        """Whether a rival answers another question, or uses a column that is now known to leak."""
        leaks = not self.figures["leaks"].keys().isdisjoint(rival_figures["used"])
        return leaks or self.figures.get("question") != rival_figures.get("question")

    def objection(self, rival: tuple[dict[str, Any], float] | None) -> str:
        """Why it should not replace the published model, if there is a reason."""
        if not self.beats_guessing:
            return "On days that it had not seen, it did no better than guessing might have by luck."
        if rival is not None:
            own, theirs = self.contest(*rival)
            if (excess := own / theirs - 1) > TOLERANCE:
                return f"On the same recent days, its error was {excess:.0%} above that of the published model."
        return ""
