"""Whether a model still fits: its probabilities against outcomes, its inputs against today's."""

import time
from typing import Any

import numpy as np

from core.units import DAY
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Facts
from scoring.ml.judging import drift
from scoring.registry.models import ModelVersion

OUTCOMES_SINCE = 30 * DAY
INPUTS_SINCE = 14 * DAY
INPUTS_BEFORE = 90 * DAY


def check(queue: Queue, version: ModelVersion) -> dict[str, Any]:
    until = queue.record_ends(time.time())
    learned_until = version.learned_until.timestamp()
    facts = queue.facts_since(min(learned_until, until - INPUTS_SINCE) - INPUTS_BEFORE)
    since = max(learned_until, until - OUTCOMES_SINCE)
    probability, outcome = queue.predictions_and_outcomes(facts, version.parameters, since, until)
    calibration = drift.calibration(outcome, probability)

    warnings = []
    if calibration and calibration["is_off"]:
        warnings.append(
            f"Lately it expected {calibration['predicted']:.1%} to be {queue.outcome}, "
            f"and {calibration['actual']:.1%} were.",
        )
    for name, words in _shifts(queue, facts, version, until).items():
        warnings.append(f"The column “{name}” has changed: {words}.")
    return {"calibration": calibration, "warnings": warnings}


def _shifts(queue: Queue, facts: Facts, version: ModelVersion, until: float) -> dict[str, str]:
    opened = facts.items[queue.schema.opened]
    divide = min(version.learned_until.timestamp(), until - INPUTS_SINCE)
    before = np.flatnonzero((opened > divide - INPUTS_BEFORE) & (opened <= divide))
    lately = np.flatnonzero((opened > until - INPUTS_SINCE) & (opened <= until))
    values = queue.first_values(facts).frame
    shifts = {}
    for name in values.columns.intersection(version.figures["used"]):
        words = drift.shift(values[name].take(before), values[name].take(lately))
        if words:
            shifts[name] = words
    return shifts
