from django.http import Http404

from scoring.registry.jobs import Job, jobs
from scoring.registry.models import ModelVersion, Publication


def job_or_404(name: str) -> Job:
    if name not in jobs:
        raise Http404
    return jobs[name]


def published_id(job: Job) -> int | None:
    return Publication.objects.filter(version__job=job.name).order_by("-pk").values_list("version", flat=True).first()


def published(job: Job) -> ModelVersion | None:
    version_id = published_id(job)
    return None if version_id is None else ModelVersion.objects.get(pk=version_id)
