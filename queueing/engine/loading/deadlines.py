"""The deadlines that targets give to rows which are being loaded."""

from math import isfinite

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.text import Text
from intake.parsing.batch import Batch
from intake.parsing.columns import UNDATED
from intake.storing.delivery import Delivery
from intake.storing.merge import Amendment
from queueing.engine.deadlines import selectors
from queueing.engine.live import reading
from queueing.engine.ranking.facts import Facts
from queueing.engine.schema import Schema
from queueing.engine.worktime.clocks import WorkClocks
from queueing.engine.worktime.policies import Timekeeping
from queueing.engine.worktime.promises import DUE

NO_EVENTS = Columns(np.empty(0, np.int64), {"item": np.empty(0, np.int64)})


def deadlines_in(batch: Batch, timekeeping: Timekeeping) -> Floats:
    """Each row's own, or its target's by the policy in force."""
    if not timekeeping.policies[-1].targets:
        return batch.typed[DUE]
    timekeeping = timekeeping.as_of_today()
    return np.concatenate([_of_part(part, timekeeping) for part in batch.parts(batch.part_size)])


def of_undated_new_rows(schema: Schema, batch: Batch, delivery: Delivery) -> dict[int, float]:
    """By line, for those that a status has finished since the last export."""
    if not schema.deadlines or not isfinite(delivery.previous):
        return {}
    is_undated = np.any([batch.typed[name] == UNDATED for name in schema.outcomes], axis=0)
    rows = batch.where(is_undated & batch.is_blank(DUE))
    if not len(rows):
        return {}
    found = deadlines_in(rows, selectors.timekeeping(schema))
    return dict(zip(rows.lines.tolist(), found.tolist(), strict=True))


def of_undated_amendments(schema: Schema, rows: list[Amendment], at: float) -> dict[int, float]:
    """By line, for the stored items that a status now finishes."""
    line_of = {}
    for row in rows:
        is_undated = any(row.given.get(name) == UNDATED for name in schema.outcomes)
        if is_undated and schema.deadlines and row.stored[DUE] is None:
            line_of[row.key] = row.line
    if not line_of:
        return {}
    facts = reading.facts_among(schema, "pk", line_of).until(at)
    found = WorkClocks(facts, at).first_deadline
    return {line_of[key]: due for key, due in zip(facts.keys.tolist(), found.tolist(), strict=True)}


def _of_part(rows: Batch, timekeeping: Timekeeping) -> Floats:
    texts = {name: Text.of(rows.typed[name]) for name in timekeeping.text_names}
    facts = Facts(rows.typed.adding(texts), rows.attributes, NO_EVENTS, NO_EVENTS, timekeeping)
    return WorkClocks(facts).deadline
