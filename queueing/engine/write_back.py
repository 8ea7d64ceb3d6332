"""Writing the published model's scores onto open items. Finished items keep their last score."""

import time
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from django.db import transaction
from django.utils import timezone

from intake import frames, revisions
from scoring.registry.selectors import published, published_id

if TYPE_CHECKING:
    from queueing.engine.queue import Queue


def has_stale_scores(queue: "Queue") -> bool:
    version_id, now = published_id(queue), timezone.now()
    open_now = queue.schema.not_ended_by(now).filter(**{f"{queue.schema.opened}__lte": now})
    return version_id is not None and open_now.exclude(scored_by=version_id).exists()


def rescore(queue: "Queue", *, only_stale: bool) -> int:
    version = published(queue)
    if version is None or (only_stale and not has_stale_scores(queue)):
        return 0
    facts, now = queue.history.facts(), time.time()
    stored = facts.items.loc[queue.schema.open_at(facts, now)]
    [scores] = queue.score(facts, version.parameters, [now])
    probability = scores.probability[stored.index]
    stale = stored["scored_by"] != version.pk
    if not only_stale:
        stale |= ~np.isclose(probability, stored["probability"], rtol=1e-6, atol=0)
    for items in frames.chunks(stored.index[stale]):
        rows = pd.DataFrame({"probability": probability[items], "factors": scores.explain(items)}, index=items)
        with transaction.atomic():
            frames.update(
                queue.schema.item_model, rows.assign(scored_by=version.pk, revision=revisions.advance(queue.name))
            )
    return int(stale.sum())
