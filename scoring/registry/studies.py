"""Slow reports about a job, such as a replay. The latest of each kind is kept."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from accounts.models import User
from background import services as background
from background.catalogue import Progress
from background.models import Run
from scoring.registry.jobs import Job, jobs
from scoring.registry.models import ModelVersion, Study

USUAL_EFFORT = 0.05


@dataclass(frozen=True)
class StudyProgress:
    study: Study | None
    """The latest that has finished."""
    run: Run | None
    """That of a later one, which is under way or has failed."""
    asked: dict[str, Any]
    """By the latest request."""

    @property
    def is_busy(self) -> bool:
        return bool(self.run and self.run.is_unfinished)


@transaction.atomic
def request(job: Job, kind: str, actor: User | None, version: ModelVersion | None = None, **asked: Any) -> None:
    if not status(job, kind, version).is_busy:
        study = Study.objects.create(job=job.name, kind=kind, version=version, asked=asked)
        background.start("study", str(study.pk), actor=actor)


def perform(run: Run, progress: Progress) -> str:
    if (study := Study.objects.filter(pk=int(run.subject), is_done=False).first()) is None:
        return "It had already been made."
    job = jobs[study.job]
    study.result, study.is_done = job.studies[study.kind](job, study, progress), True
    with transaction.atomic():
        study.save()
        Study.objects.filter(job=study.job, kind=study.kind, version=study.version, pk__lt=study.pk).delete()
    return f"Made the {study.kind} study for {study.job}."


def latest(job: Job, kind: str, version: ModelVersion | None = None) -> Study | None:
    return Study.objects.filter(job=job.name, kind=kind, version=version, is_done=True).defer("data").last()


def status(job: Job, kind: str, version: ModelVersion | None = None) -> StudyProgress:
    last = Study.objects.filter(job=job.name, kind=kind, version=version).only("is_done", "asked").last()
    run = Run.objects.filter(work="study", subject=str(last.pk)).first() if last and not last.is_done else None
    return StudyProgress(latest(job, kind, version), run, last.asked if last else {})
