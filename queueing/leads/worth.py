"""What a lead is worth, and ranking by chance times value.

A lead with no value counts as a typical one: the median of those that are open.
"""

from dataclasses import dataclass, replace
from math import isnan, log

import numpy as np

from core.arrays import Floats
from core.columns import Array, Columns, NamedRow
from core.text import Text, Vocabulary
from queueing.engine import wording
from queueing.engine.ranking.factors import Factors
from queueing.engine.ranking.facts import Facts
from queueing.engine.ranking.priority import Cause, Signal
from queueing.engine.wording import amount

POWERS_OF_TEN = (-12, -1, 1, 3, 12)
SHARES_OF_THE_WEIGHT = (0, 0.02, 0.68, 0.98, 1)
"""At those multiples of the typical lead. It is steepest around that, where most leads are.

Up to a thousand times it, a tenfold still gains more than being new does. Beyond, the order holds.
"""


@dataclass(frozen=True)
class Values:
    attribute: str = ""
    typical: float = np.nan

    @classmethod
    def among(cls, leads: Facts, attribute: str) -> "Values":
        numbers = leads.latest(attribute).numbers
        above_zero = numbers[numbers > 0]
        return cls(attribute, float(np.median(above_zero)) if len(above_zero) else np.nan)

    def state(self, attributes: Columns, *, ranks_by_value: bool) -> dict[str, Array]:
        """`stake` is how many typical ones each counts as."""
        # Many systems write 0 until somebody has made an estimate.
        numbers = attributes.text(self.attribute).numbers
        value = np.where(numbers > 0, numbers, np.nan)
        by_value = ranks_by_value and not isnan(self.typical)
        stake = np.ones(len(value))
        if by_value:
            stake = np.where(np.isnan(value), 1, value / self.typical)
        return {
            "value": value,
            "value_attribute": Text(np.zeros(len(value), np.int32), Vocabulary([self.attribute])),
            "stake": stake,
            "by_value": np.full(len(value), by_value),
        }


def weighed_by_value(chance: Signal) -> Signal:
    """It rises with the logarithm of chance times value, so that large leads stay apart."""

    def measure(leads: Columns) -> Floats:
        if not leads.by_value.any():
            return chance.measure(leads)
        # Until there is a model, every lead has the usual chance.
        times_usual = np.nan_to_num(leads.probability / leads.usual_rate, nan=1) * leads.stake
        powers = np.log10(np.maximum(times_usual, np.finfo(float).tiny))
        return np.interp(powers, POWERS_OF_TEN, SHARES_OF_THE_WEIGHT)

    def words(lead: NamedRow) -> str:
        if not lead.by_value:
            return chance.words(lead)
        if isnan(lead.value):
            return "It has no value, so it counts as a typical one"
        if isnan(lead.probability):
            return f"Worth {amount(lead.value)}"
        odds = f"a {wording.chance(lead.probability)} chance of {amount(lead.value)}"
        return f"Expected value {amount(lead.expected_value)}: {odds}"

    def causes(lead: NamedRow, factors: Factors) -> list[Cause]:
        found = []
        if lead.stake > wording.ABOUT_USUAL[1]:
            typical = amount(lead.value / lead.stake)
            worth = wording.beside_usual(f"Worth {amount(lead.value)}", typical)
            found.append((worth, log(lead.stake)))
            # The model may have read the value too, and would say it again.
            same = f"attribute/{lead.value_attribute}"
            factors = [factor for factor in factors if factor.feature != same]
        if chance.causes:
            found += chance.causes(lead, factors)
        return found

    meaning = f"{chance.meaning}. If you rank by value, it goes by chance times value instead"
    return replace(chance, meaning=meaning, measure=measure, words=words, causes=causes)
