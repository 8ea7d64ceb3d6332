"""Slow reports about a job, such as a replay. The latest of each kind is kept."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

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
    asked: dict[str, object]
    """By the latest request."""

    @property
    def is_busy(self) -> bool:
        return bool(self.run and self.run.is_unfinished)


@transaction.atomic
def request(
    job: Job,
    kind: str,
    actor: User | None,
    version: ModelVersion | None = None,
    **asked: object,
) -> None:
    if not status(job, kind, version).is_busy:
        study = Study.objects.create(job=job.name, kind=kind, version=version, asked=asked)
        background.start("study", str(study.pk), actor=actor)


def perform(run: Run, progress: Progress) -> str:
    study = Study.objects.filter(pk=int(run.subject), is_done=False).first()
    if study is None:
        return "It had already been made."
    job = jobs[study.job]
    study.result = job.studies[study.kind](job, study, progress)
    study.is_done = True
    with transaction.atomic():
        study.save()
        _studies(job, study.kind, study.version).filter(pk__lt=study.pk).delete()
    return f"Made the {study.kind} study for {study.job}."


def latest(job: Job, kind: str, version: ModelVersion | None = None) -> Study | None:
    return _studies(job, kind, version).filter(is_done=True).defer("data").last()


def status(job: Job, kind: str, version: ModelVersion | None = None) -> StudyProgress:
    last = _studies(job, kind, version).only("is_done", "asked").last()
    run = None
    if last and not last.is_done:
        run = Run.objects.filter(work="study", subject=str(last.pk)).first()
    return StudyProgress(latest(job, kind, version), run, last.asked if last else {})


def _studies(job: Job, kind: str, version: ModelVersion | None) -> QuerySet[Study]:
    return Study.objects.filter(job=job.name, kind=kind, version=version)
