"""The one owner of all that a process keeps in memory about a queue."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from django.forms.models import model_to_dict

from core.arrays import Integers
from core.units import DAY
from intake.storing import revisions
from intake.storing.mirror import Mirror
from queueing.engine import selectors
from queueing.engine.deadlines.selectors import timekeeping
from queueing.engine.definition import QueueDefinition, Scorer
from queueing.engine.live import interventions, past, reading, scores
from queueing.engine.live.interventions import Interventions
from queueing.engine.live.snapshot import Method, Snapshot
from queueing.engine.models import QueueSettings, RuleData
from queueing.engine.ranking.facts import Facts
from queueing.engine.teams.register import Register
from queueing.engine.teams.scope import Scope
from queueing.engine.worktime.policies import Timekeeping
from scoring.registry.models import ModelVersion
from scoring.registry.selectors import published_id

FRESH_FOR = 15
"""Time alone ranks a queue again after this many seconds."""
MOST_CHANGED_SHARE = 0.01
"""So do changes to more than this share of the items in memory. Fewer are put in their places."""
RECENT_ENOUGH = 1
PAST_VIEWS_KEPT = 3
PAST_HELD = 14 * DAY
"""Views of the past need no reading if they are this recent."""


class Stamp(NamedTuple):
    """Changes whenever the live board may have. A later one compares as greater."""

    revision: int
    period: int
    version: int

    def __str__(self) -> str:
        return "-".join(map(str, self))


@dataclass(frozen=True)
class Setup:
    """What an admin can change that bears on every item."""

    rules: list[RuleData]
    settings: QueueSettings
    values_of_settings: dict[str, object]
    """Models compare by their keys alone."""
    context_stamp: object
    timekeeping: Timekeeping


@dataclass(frozen=True)
class Latest:
    snapshot: Snapshot
    stamp: Stamp
    setup: Setup
    room: int
    """How many more items may change before all are ranked again."""


class LiveQueue:
    """Snapshots never change, so readers hold no lock.

    The lock only keeps two threads from making the same one.
    """

    def __init__(self, queue: QueueDefinition) -> None:
        self._queue = queue
        self._lock = threading.Lock()
        self._facts = Mirror(queue.name, self._read_recent_facts, self._update_facts)
        self._register = Register(queue.schema)
        self._latest: Latest | None = None
        self._scorer: Scorer | None = None
        self._past = lru_cache(PAST_VIEWS_KEPT)(self._rank_past)

    def stamp(self) -> Stamp:
        return Stamp(revisions.current(self._queue.name), _period(), published_id(self._queue) or 0)

    def current(self, wanted: Stamp | None = None) -> Snapshot:
        """With every write so far, by the scores that were last written back."""
        wanted = wanted or self.stamp()
        latest = self._latest
        if latest and latest.stamp == wanted:
            return latest.snapshot
        with self._lock:
            return self._catch_up(wanted.version).snapshot

    def recent(self) -> Snapshot:
        """Up to a second old, as a board is, so that a run of actions shares one."""
        latest = self._latest
        if latest and 0 <= time.time() - latest.snapshot.known_at < RECENT_ENOUGH:
            return latest.snapshot
        return self.current()

    def past(self, at: float) -> Snapshot:
        """The last few are kept, for searching and paging through a past day."""
        stamp = self.stamp()
        return self._past(at, stamp.revision, stamp.version)

    def recent_facts(self) -> Facts:
        """Those of the open items, and of some that have ended lately."""
        return self._facts.current()

    def keys_within(self, scope: Scope) -> Integers:
        """All of its items, open or finished, oldest first."""
        return self._register.keys_within(scope)

    def facts_since(self, moment: float) -> Facts:
        """Only those that are too old to be held are read, and they are not kept."""
        schema = self._queue.schema
        held_since = reading.as_moment(self._held_since())
        items = reading.current_between(schema, moment)
        older = reading.facts_of(schema, items.exclude(schema.is_current_since(held_since)))
        return older.replacing(self._facts.current())

    def write(self, references: list[str], write: Callable[[int], None]) -> tuple[Facts, Snapshot]:
        """Stores a request's rows and their scores in one transaction.

        Returns those items, and a list with them.
        """
        version_id = published_id(self._queue) or 0
        scorer = self.scorer(version_id)
        if scorer:
            scorer.warm_up()
        with revisions.writing(self._queue.name) as revision:
            write(revision)
            written = reading.facts_among(self._queue.schema, "reference", references)
            if scorer:
                written = scores.score_written(self._queue, scorer, written, revision)
        with self._lock:
            latest = self._with_own_write(written, Stamp(revision, _period(), version_id))
            return written, latest.snapshot

    def score_changed(self, keys: list[int], revision: int) -> None:
        """For people's actions, inside the transaction that has left these items unscored."""
        scorer = self.scorer(published_id(self._queue))
        if scorer and keys:
            changed = reading.facts_among(self._queue.schema, "pk", keys)
            scores.score_written(self._queue, scorer, changed, revision)

    def scorer(self, version_id: int | None) -> Scorer | None:
        """The model, parsed once."""
        if not version_id:
            return None
        earlier = self._scorer
        if earlier and earlier.version.pk == version_id:
            return earlier
        scorer = self._queue.scorer(ModelVersion.objects.get(pk=version_id))
        if earlier:
            scorer.take_over_from(earlier)
        self._scorer = scorer
        return scorer

    def warm_up(self) -> None:
        self.current()
        scorer = self.scorer(published_id(self._queue))
        if scorer:
            scorer.warm_up()

    def _with_own_write(self, written: Facts, stamp: Stamp) -> Latest:
        latest = self._latest
        is_next = latest and latest.stamp.revision == stamp.revision - 1
        if not (latest and is_next and _has_room(latest, stamp, len(written))):
            return self._catch_up(stamp.version)
        self._latest = self._with_changes(latest, written, stamp)
        return self._latest

    def _catch_up(self, version_id: int) -> Latest:
        # The revision is read first, so a write that lands meanwhile is fetched again.
        revision, last_removal = revisions.count(self._queue.name)
        stamp = Stamp(revision, _period(), version_id)
        latest = self._latest
        if latest and latest.stamp == stamp:
            return latest
        updated = None
        if latest and latest.stamp.revision >= last_removal:
            updated = self._updated(latest, stamp)
        self._latest = updated or self._rank_all(stamp, latest)
        return self._latest

    def _updated(self, latest: Latest, stamp: Stamp) -> Latest | None:
        """With the changed items in their places, or None if all must be ranked again."""
        if not _has_room(latest, stamp, 0):
            return None
        schema = self._queue.schema
        items = schema.items.filter(revision__gt=latest.stamp.revision)
        revision_of = dict(items.values_list("pk", "revision")[: latest.room + 1])
        changed = set(revision_of)

        # A revision that no item bears may have changed rules, moves or snoozes.
        missed = range(latest.stamp.revision + 1, stamp.revision + 1)
        if not set(revision_of.values()).issuperset(missed):
            if self._setup() != latest.setup:
                return None
            in_force = self._interventions(latest)
            changed |= in_force.snoozed_otherwise_than(latest.snapshot.interventions)
            latest = replace(latest, snapshot=latest.snapshot.with_interventions(in_force))

        if not _has_room(latest, stamp, len(changed)):
            return None
        return self._with_changes(latest, reading.facts_among(schema, "pk", changed), stamp)

    def _rank_all(self, stamp: Stamp, earlier: Latest | None) -> Latest:
        queue = self._queue
        setup = self._setup()
        facts = self._facts.current()
        now = time.time()
        scorer = self.scorer(stamp.version)
        version = scorer.version if scorer else None
        method = Method(
            queue=queue,
            version=version,
            settings=setup.settings,
            terms=queue.terms(setup.rules),
            context=queue.context(facts, now, version.parameters if version else None),
        )
        stored = scores.stored_scores(queue.schema, facts)
        snapshot = Snapshot.of(method, facts, now, stored, self._interventions(earlier))
        return Latest(snapshot, stamp, setup, room=int(MOST_CHANGED_SHARE * len(facts)))

    def _with_changes(self, latest: Latest, changed: Facts, stamp: Stamp) -> Latest:
        stored = scores.stored_scores(self._queue.schema, changed)
        snapshot = latest.snapshot.with_changes(changed, stored, time.time())
        return Latest(snapshot, stamp, latest.setup, room=latest.room - len(changed))

    def _rank_past(self, at: float, revision: int, version_id: int) -> Snapshot:
        """`revision` only tells one kept view from another."""
        if at > time.time() - PAST_HELD:
            facts = self._facts.current()
        else:
            facts = reading.facts_between(self._queue.schema, at - self._queue.lookback, at)
        return past.at_one(self._queue, facts, at, self.scorer(version_id))

    def _setup(self) -> Setup:
        settings = self._queue.settings_model.current()
        rules = selectors.rules(self._queue)
        stamp = self._queue.context_stamp()
        return Setup(
            rules, settings, model_to_dict(settings), stamp, timekeeping(self._queue.schema)
        )

    def _interventions(self, earlier: Latest | None) -> Interventions:
        known = earlier.snapshot.interventions if earlier else None
        return interventions.in_force(self._queue.name, time.time(), known)

    def _read_recent_facts(self) -> Facts:
        return reading.facts_between(self._queue.schema, self._held_since())

    def _held_since(self) -> float:
        return time.time() - self._queue.lookback - PAST_HELD

    def _update_facts(self, facts: Facts, revision: int) -> Facts:
        return facts.replacing(reading.facts_changed_since(self._queue.schema, revision))


def _period() -> int:
    return int(time.time() // FRESH_FOR)


def _has_room(latest: Latest, stamp: Stamp, changes: int) -> bool:
    """Whether so many changed items can be put into the latest ranking."""
    is_same_ranking = latest.stamp.period == stamp.period and latest.stamp.version == stamp.version
    return is_same_ranking and latest.stamp.revision <= stamp.revision and changes <= latest.room
