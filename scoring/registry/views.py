from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from accounts.access import SignedInRequest
from background import services as background
from background.models import Run
from intake import exports
from scoring.registry import selectors, services
from scoring.registry.models import ModelVersion

VERSIONS_PER_PAGE = 20


@require_GET
def versions(request: SignedInRequest, job_name: str, number: int | None = None) -> HttpResponseBase:
    job = selectors.job_or_404(job_name)
    stored = ModelVersion.objects.filter(job=job.name).defer("parameters")
    if request.GET.get("format") == "csv":
        return exports.download(f"{job.name} models", exports.flattened(map(_summary, stored), attributes=[]))
    serving = stored.filter(pk=selectors.published_id(job) or 0).first()
    context = {
        "job": job,
        "serving": serving,
        "shown": (serving or stored.first()) if number is None else get_object_or_404(stored, number=number),
        "page": Paginator(stored, VERSIONS_PER_PAGE).get_page(request.GET.get("page")),
        "run": Run.objects.filter(work="train", subject=job.name).first(),
        "retrains_nightly": job.settings_model.current().retrain_nightly,
    }
    return render(request, "scoring/registry/versions.html", context)


@require_POST
def retrain(request: SignedInRequest, job_name: str) -> HttpResponse:
    job = selectors.job_or_404(job_name)
    background.start("train", job.name, actor=request.user)
    return redirect("registry:versions", job.name)


@require_POST
def publish(request: SignedInRequest, job_name: str, number: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, job=job_name, number=number)
    services.publish(version, request.user)
    messages.success(request, f"Version {number} is published. Scores will follow in a moment.")
    return redirect("registry:versions", job_name)


def _summary(version: ModelVersion) -> dict[str, object]:
    own = {"version": version.number, "trained": version.created_at, "facts_up_to": version.learned_until}
    return own | version.figures["held_out"] | {"objection": version.objection}
