"""Reading a queue: how it stands now, or how it stood at any moment."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd
from django.db.models import QuerySet

from intake.storing import revisions
from queueing.engine.live.snapshot import Standing, moves_with, stand
from queueing.engine.models import Action, Rule
from queueing.engine.queue import Queue
from queueing.engine.ranking.facts import Factors, Facts, Scores
from queueing.engine.ranking.priority import Term
from scoring.registry.models import ModelVersion
from scoring.registry.selectors import published, published_id

# With nothing written, a live ranking is reused for this many seconds before time alone re-ranks it.
FRESH_FOR = 15
# A queue's slow-moving context is kept for as long, unless its items have changed in number by one in this many.
CONTEXT_OUTLASTS = 1000

_ranking: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_standings: dict[str, tuple["Stamp", Standing]] = {}
_contexts: dict[str, tuple[float, int, Any]] = {}


class Stamp(NamedTuple):
    """Changes whenever the live board may have. A later one compares as greater."""

    revision: int
    period: int
    version: int

    def __str__(self) -> str:
        return "-".join(map(str, self))


def stamp(queue: Queue) -> Stamp:
    return Stamp(revisions.current(queue.name), int(time.time() // FRESH_FOR), published_id(queue) or 0)


def live(queue: Queue, wanted: Stamp | None = None) -> Standing:
    """By the scores that were last written back."""
    wanted = wanted or stamp(queue)
    if standing := _already_ranked(queue, wanted):
        return standing
    # Writers and boards ask at about the same time. One of them ranks, for all who were waiting by then.
    with _ranking[queue.name]:
        if not (standing := _already_ranked(queue, wanted)):
            have = wanted._replace(revision=revisions.current(queue.name))
            _standings[queue.name] = have, (standing := _live(queue, wanted.version))
        return standing


def just_ranked(queue: Queue) -> Stamp | None:
    """The stamp of this process's latest ranking, if it was made within the last second."""
    have, standing = _standings.get(queue.name, (None, None))
    return have if standing and 0 <= time.time() - standing.at < 1 else None


def live_with(queue: Queue, revision: int) -> Standing:
    """For a writer, who needs their own change in it, and not those that others have made since."""
    ranked = just_ranked(queue)
    return live(queue, ranked if ranked and ranked.revision >= revision else None)


def past(queue: Queue, moments: Sequence[float]) -> Iterator[Standing]:
    """By the facts and moves dated up to each moment, the published model and today's rules."""
    facts, version, rules = queue.facts_since(min(moments)), published(queue), terms(queue)
    unscored = Scores(pd.Series(dtype=float), explain=lambda items: [[] for _ in items])
    scores = queue.score(facts, version.parameters, moments) if version else [unscored] * len(moments)
    for at, scores_then in zip(moments, scores, strict=True):
        yield stand(queue, facts, at, queue.context(facts, at), version, scores_then, rules)


def past_moment(queue: Queue, at: float) -> Standing:
    """Remembered, so that searching and paging through a past day don't score it again."""
    return _past_moment(queue, at, revisions.current(queue.name), published_id(queue))


def forget() -> None:
    for remembered in (_past_moment, _version, moves_with):
        remembered.cache_clear()
    _standings.clear()
    _contexts.clear()


def name_of(queue: Queue, item: int) -> str:
    return f"{queue.noun.capitalize()} {queue.schema.items.values_list('reference', flat=True).get(pk=item)}"


def actions(queue: Queue, since: datetime | None) -> QuerySet[Action]:
    """Oldest first. One at exactly `since` is included, so that a reader who keeps the last time misses none."""
    own = Action.objects.filter(queue=queue.name).select_related("actor")
    return own.filter(at__gte=since) if since else own


def rules(queue: Queue) -> list[dict[str, Any]]:
    """As plain data, which is also how their history is kept."""
    return [rule.as_data() for rule in Rule.objects.filter(queue=queue.name).prefetch_related("conditions")]


def terms(queue: Queue) -> list[Term]:
    return queue.terms(rules(queue))


def _already_ranked(queue: Queue, wanted: Stamp) -> Standing | None:
    have, standing = _standings.get(queue.name, (None, None))
    return standing if have and have[1:] == wanted[1:] and have.revision >= wanted.revision else None


@lru_cache(maxsize=4)
def _past_moment(queue: Queue, at: float, revision: int, version_id: int | None) -> Standing:
    return next(past(queue, [at]))


@lru_cache(maxsize=8)
def _version(version_id: int) -> ModelVersion | None:
    return ModelVersion.objects.get(pk=version_id) if version_id else None


def _live(queue: Queue, version_id: int) -> Standing:
    def stored_factors(items: pd.Index) -> list[Factors]:
        factors = dict(queue.schema.items.filter(pk__in=items.tolist()).values_list("pk", "factors"))
        return [factors[item] or [] for item in items]

    facts, now = queue.recent.facts(), time.time()
    scores = Scores(
        facts.items["probability"], stored_factors, {name: facts.items[name] for name in queue.schema.score_names}
    )
    return stand(queue, facts, now, _live_context(queue, facts, now), _version(version_id), scores, terms(queue))


def _live_context(queue: Queue, facts: Facts, now: float) -> Any:
    made_at, size, context = _contexts.get(queue.name, (0.0, 0, None))
    if now // FRESH_FOR != made_at // FRESH_FOR or abs(len(facts.items) - size) >= size // CONTEXT_OUTLASTS:
        _contexts[queue.name] = now, len(facts.items), (context := queue.context(facts, now))
    return context
