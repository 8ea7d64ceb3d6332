"""Between probabilities and log odds.

SciPy loads on first use, so a command that scores nothing is spared it.
"""

from typing import Any

import scipy

from core.arrays import Floats


def expit(log_odds: Any) -> Any:
    return scipy.special.expit(log_odds)


def logit(probability: Any) -> Any:
    return scipy.special.logit(probability)


def even_at(probability: Floats, usual: Floats) -> Floats:
    """Rescales the odds so that the usual probability becomes a half."""
    raised = probability * (1 - usual)
    return raised / (raised + (1 - probability) * usual)
