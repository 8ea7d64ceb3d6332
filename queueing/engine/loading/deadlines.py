"""The deadlines that a file's rows would have, for its preview."""

import numpy as np

from core.arrays import Floats
from core.columns import Columns
from core.text import Text
from intake.parsing.batch import Batch
from queueing.engine.ranking.facts import Facts
from queueing.engine.worktime.clocks import DUE, WorkClocks
from queueing.engine.worktime.policies import Timekeeping

NO_EVENTS = Columns(np.empty(0, np.int64), {"item": np.empty(0, np.int64)})


def deadlines_in(batch: Batch, timekeeping: Timekeeping) -> Floats:
    """Each row's own, or its target's by the policy in force."""
    if not timekeeping.policies[-1].targets:
        return batch.typed[DUE]
    timekeeping = timekeeping.as_of_today()
    return np.concatenate([_of_part(part, timekeeping) for part in batch.parts(batch.part_size)])


def _of_part(rows: Batch, timekeeping: Timekeeping) -> Floats:
    texts = {name: Text.of(rows.typed[name]) for name in timekeeping.text_names}
    facts = Facts(rows.typed.adding(texts), rows.attributes, NO_EVENTS, NO_EVENTS, timekeeping)
    return WorkClocks(facts).deadline
