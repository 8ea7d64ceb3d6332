"""Between probabilities and log odds. SciPy loads on first use, so a command that scores nothing is spared it."""

from typing import Any

import scipy


def expit(log_odds: Any) -> Any:
    return scipy.special.expit(log_odds)


def logit(probability: Any) -> Any:
    return scipy.special.logit(probability)
