"""Writing the published model's scores onto open items. Finished items keep their last score."""

import threading
import time
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import bulk
from intake.storing import revisions
from queueing.engine.models import Item
from queueing.engine.ranking.facts import Facts
from queueing.engine.reports import flags
from scoring.registry.models import ModelVersion
from scoring.registry.selectors import published, published_id

if TYPE_CHECKING:
    from queueing.engine.queue import Queue

_scoring: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def has_stale_scores(queue: "Queue") -> bool:
    version_id = published_id(queue)
    return version_id is not None and _stale(queue, version_id).exists()


def rescore(queue: "Queue", *, only_stale: bool) -> int:
    if (version := published(queue)) is None:
        return 0
    return _score(queue, version, _keys(_stale(queue, version.pk)) if only_stale else None)


def score_what_is_new(queue: "Queue") -> None:
    """What a request has just written. Catching up with a new model is left to the workers."""
    # Of several requests, one scores for all that were waiting.
    with _scoring[queue.name]:
        if (unscored := _keys(_open(queue).filter(scored_by=None))).size and (version := published(queue)):
            _score(queue, version, unscored)


def _open(queue: "Queue") -> QuerySet[Item]:
    now = timezone.now()
    return queue.schema.not_ended_by(now).filter(**{f"{queue.schema.opened}__lte": now})


def _stale(queue: "Queue", version_id: int) -> QuerySet[Item]:
    return _open(queue).filter(~Q(scored_by=version_id) | Q(rescore_at__lte=timezone.now()))


def _keys(items: QuerySet[Item]) -> pd.Index:
    return pd.Index(items.values_list("pk", flat=True), dtype="int64")


def _score(queue: "Queue", version: ModelVersion, wanted: pd.Index | None) -> int:
    """With None, every open item is scored, and those whose score has moved are written."""
    seen = revisions.current(queue.name)
    if (keys := _keys(_open(queue)) if wanted is None else wanted).empty:
        return 0
    facts, now = queue.facts_for_scoring(keys), time.time()
    if (items := queue.schema.open_at(facts, now).intersection(keys, sort=True)).empty:
        return 0
    stale = items.isin(_keys(_stale(queue, version.pk)) if wanted is None else wanted)
    scores = queue.score_some(facts, version.parameters, items, now)
    scored = pd.DataFrame({"probability": scores.probability} | scores.others).reindex(items)
    if wanted is None:
        stored = facts.items.loc[items, scored.columns]
        stale |= ~np.isclose(scored, stored, rtol=queue.same_within, atol=0, equal_nan=True).all(axis=1)
    for some in bulk.chunks(items[stale]):
        rows = scored.loc[some].assign(factors=scores.explain(some), scored_by=version.pk)
        if queue.evolves:
            rows["rescore_at"] = _next_event(facts, some, now)
        with transaction.atomic():
            revision = revisions.advance(queue.name)
            # An item with newer events stays stale, and is scored again by whoever brought them.
            overtaken = queue.schema.items.filter(revision__gt=seen, scored_by=None).values_list("pk", flat=True)
            rows = rows.drop(list(overtaken), errors="ignore") if queue.evolves else rows
            bulk.update(queue.schema.item_model, rows.assign(revision=revision))
            flags.note(queue, queue.flagged_by_score(facts, rows["probability"], version.parameters), now)
    return int(stale.sum())


def _next_event(facts: Facts, items: pd.Index, now: float) -> pd.Series:
    """An event can be dated ahead, if only because its sender's clock is fast."""
    to_come = facts.events[facts.events["at"] > now]
    return to_come.groupby("item")["at"].min().reindex(items)
