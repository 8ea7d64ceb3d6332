"""Whether a model still fits: its probabilities against what has happened since, and its inputs against today's."""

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
    until, learned_until = queue.record_ends(time.time()), version.learned_until.timestamp()
    facts = queue.facts_since(min(learned_until, until - INPUTS_SINCE) - INPUTS_BEFORE)
    probability, outcome = queue.trial(facts, version.parameters, max(learned_until, until - OUTCOMES_SINCE), until)
    calibration, shifts = drift.calibration(outcome, probability), _shifts(queue, facts, version, until)
    warnings = [f"{name} has changed: {words}." for name, words in shifts.items()]
    if calibration and calibration["is_off"]:
        expected, actual = calibration["predicted"], calibration["actual"]
        warnings.insert(0, f"Lately it expected {expected:.1%} to be {queue.outcome}, and {actual:.1%} were.")
    return {"calibration": calibration, "warnings": warnings}


def _shifts(queue: Queue, facts: Facts, version: ModelVersion, until: float) -> dict[str, str]:
    opened = facts.items[queue.schema.opened]
    divide = min(version.learned_until.timestamp(), until - INPUTS_SINCE)
    before = np.flatnonzero((opened > divide - INPUTS_BEFORE) & (opened <= divide))
    lately = np.flatnonzero((opened > until - INPUTS_SINCE) & (opened <= until))
    values = queue.first_values(facts).frame
    used = values.columns.intersection(version.figures["used"])
    shifts = {name: drift.shift(values[name].take(before), values[name].take(lately)) for name in used}
    return {name: words for name, words in shifts.items() if words}
