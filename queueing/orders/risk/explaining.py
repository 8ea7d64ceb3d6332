"""How one order's risk has moved since it was placed, and why."""

from dataclasses import dataclass

from core.columns import Columns
from core.odds import expit
from queueing.engine import wording
from queueing.orders import rules
from queueing.orders.risk.model import CORRECTION, RiskNow, log_odds_of

CORRECTED = "Adjusted by how past ones turned out"


@dataclass(frozen=True)
class Step:
    words: str
    risk: float
    """With this step and those before it."""
    raises: bool

    @property
    def chance(self) -> str:
        return wording.chance(self.risk)


def steps(model: RiskNow, order: Columns) -> list[Step]:
    """From the risk at placement to the risk now, for one scored order that is not overdue.

    A cause that is too small to change the figure shown is left out.
    """
    [row] = order.rows()
    log_odds = float(log_odds_of(row.probability))
    found = [Step("When it was placed", row.probability, raises=True)]
    for cause, [move] in model.moves(order).items():
        log_odds += move
        risk = float(expit(log_odds))
        if move and wording.chance(risk) != found[-1].chance:
            words = CORRECTED if cause == CORRECTION else rules.cause_words(cause, row)
            found.append(Step(words, risk, raises=move > 0))
    return found
