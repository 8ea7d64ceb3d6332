from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Refitting on nearly the same rows moves the loss by about this much, by chance alone.
TOLERANCE = 0.02


@dataclass(frozen=True)
class Candidate:
    """A freshly trained model, with the evidence for deciding whether it should serve."""

    parameters: dict[str, Any]
    learned_until: float
    figures: dict[str, Any]
    """With the held-out figures under `held_out`."""
    recent_loss: Callable[[dict[str, Any]], float]
    """The loss of any version's parameters on this candidate's most recent days."""

    def objection(self, serving: dict[str, Any] | None) -> str:
        """Why it should not be published, if there is a reason."""
        held_out = self.figures["held_out"]
        if held_out["auc"] <= 0.5 and held_out["brier_skill"] <= 0:  # noqa: PLR2004
            return "On days that it had not seen, it did no better than guessing."
        if serving is not None:
            excess = self.recent_loss(self.parameters) / self.recent_loss(serving) - 1
            if excess > TOLERANCE:
                return f"On the same recent days, its error was {excess:.0%} above that of the published model."
        return ""
