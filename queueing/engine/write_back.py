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
    seen = revisions.current(queue.name)
    facts, now = queue.facts_for_scoring(version, only_stale=only_stale), time.time()
    stored = facts.items.loc[queue.schema.open_at(facts, now)]
    [scores] = queue.score(facts, version.parameters, [now])
    scored = pd.DataFrame({"probability": scores.probability} | scores.others).reindex(stored.index)
    stale = stored["scored_by"] != version.pk
    if not only_stale:
        stale |= ~np.isclose(scored, stored[scored.columns], rtol=queue.same_within, atol=0, equal_nan=True).all(axis=1)
    for items in frames.chunks(stored.index[stale]):
        rows = scored.loc[items].assign(factors=scores.explain(items), scored_by=version.pk)
        with transaction.atomic():
            revision = revisions.advance(queue.name)
            # An item with newer events stays stale, and is scored again by whoever brought them.
            overtaken = queue.schema.items.filter(revision__gt=seen, scored_by=None).values_list("pk", flat=True)
            rows = rows.drop(list(overtaken), errors="ignore") if queue.evolves else rows
            frames.update(queue.schema.item_model, rows.assign(revision=revision))
    return int(stale.sum())
