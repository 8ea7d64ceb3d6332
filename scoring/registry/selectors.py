from functools import cache

from django.db import connection
from django.http import Http404

from background.models import Run
from scoring.registry.jobs import Job, jobs
from scoring.registry.models import ModelVersion, Publication


def job_or_404(name: str) -> Job:
    if name not in jobs:
        raise Http404
    return jobs[name]


def last_publication(job: Job) -> Publication | None:
    publications = Publication.objects.filter(version__job=job.name)
    return publications.select_related("actor").order_by("pk").last()


def published_id(job: Job) -> int | None:
    with connection.cursor() as cursor:
        cursor.execute(*_published_id_sql(job.name))
        found = cursor.fetchone()
    return found[0] if found else None


@cache
def _published_id_sql(job: str) -> tuple[str, tuple[str, ...]]:
    """Every poll and every write asks, and building the query is most of the work."""
    latest_first = Publication.objects.filter(version__job=job).order_by("-pk")
    return latest_first.values_list("version")[:1].query.sql_with_params()


def published(job: Job) -> ModelVersion | None:
    version_id = published_id(job)
    return None if version_id is None else ModelVersion.objects.get(pk=version_id)


def last_training(job: Job) -> Run | None:
    """None if a version has been published since, because its message is then out of date."""
    run = Run.objects.filter(work="train", subject=job.name).first()
    publication = last_publication(job)
    if run and run.finished_at and publication and publication.at > run.finished_at:
        return None
    return run
