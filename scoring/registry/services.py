"""Training and publishing."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db import IntegrityError, transaction
from django.db.models import Max

from accounts import audit
from accounts.models import User
from background import services as background
from background.catalogue import Progress
from scoring.ml.candidate import Candidate
from scoring.registry import selectors
from scoring.registry.jobs import Job
from scoring.registry.models import ModelVersion, Publication


@dataclass(frozen=True)
class Trained:
    version: ModelVersion
    is_new: bool
    serves: bool

    def __str__(self) -> str:
        number = self.version.number
        if not self.is_new:
            standing = "is published" if self.serves else "stays unpublished"
            return f"These facts give the same model as version {number}, which {standing}."
        if self.serves:
            return f"Version {number} is published."
        return f"Version {number} was kept but not published. {self.version.objection}"


def train(job: Job, at: datetime, progress: Progress, actor: User | None = None) -> Trained:
    """Trains a model, publishes it if it holds up, and writes its scores back."""
    candidate = job.fit(at, progress)
    serving = selectors.published(job)
    rival = None if serving is None or candidate.outdates(serving.figures) else serving
    objection = candidate.objection((rival.parameters, rival.learned_until.timestamp()) if rival else None)
    with transaction.atomic():
        version, is_new = _store(job, candidate, objection)
        # A model that is not new has had its chance: publishing it again would undo an admin's rollback.
        if is_new and not objection:
            _publish(version, actor)
    progress("Scoring")
    job.rescore(only_stale=True)
    return Trained(version, is_new, serves=selectors.published_id(job) == version.pk)


@transaction.atomic
def publish(version: ModelVersion, actor: User) -> None:
    """Makes any version the one that serves. Rolling back is publishing an older one."""
    _publish(version, actor)
    background.start("rescore", version.job, actor=actor)


def _publish(version: ModelVersion, actor: User | None) -> None:
    Publication.objects.create(version=version, actor=actor)
    audit.record(actor, "Published a model", version)


def _store(job: Job, candidate: Candidate, objection: str) -> tuple[ModelVersion, bool]:
    digest = hashlib.sha256(json.dumps(candidate.parameters, sort_keys=True).encode()).hexdigest()
    versions = ModelVersion.objects.filter(job=job.name)
    while True:
        number = versions.aggregate(last=Max("number", default=0))["last"] + 1
        try:
            return versions.get_or_create(
                job=job.name,
                digest=digest,
                defaults={
                    "number": number,
                    "learned_until": datetime.fromtimestamp(candidate.learned_until, UTC),
                    "parameters": candidate.parameters,
                    "figures": candidate.figures,
                    "objection": objection,
                },
            )
        except IntegrityError:
            # A command and a worker can finish together, and then one has taken the number.
            if not versions.filter(number=number).exists():
                raise
