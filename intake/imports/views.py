from datetime import UTC, datetime
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import SignedInRequest
from background import services as background
from background.models import Run
from core import exports
from core.refusal import Refusal
from intake.imports import services
from intake.imports.forms import MappingForm, UploadForm
from intake.kinds import kinds
from intake.models import Import
from intake.parsing.columns import UNDATED

IMPORTS_PER_PAGE = 25
COUNTS = ["added", "changed", "unchanged", "refused", "absent", "returned"]


@require_http_methods(["GET", "POST"])
def imports(request: SignedInRequest) -> HttpResponseBase:
    files = Import.objects.select_related("actor")
    if request.GET.get("format") == "csv":
        header = ["arrived", "file", "kind", "mapping", "via", "by", "state", *COUNTS]
        rows = (
            [f.created_at, f.file_name, f.kind, f.mapping_name, f.via, f.actor, f.state, *map(f.tally.get, COUNTS)]
            for f in files
        )
        return exports.download("imports", [header, *rows])
    form = UploadForm(initial={"kind": request.GET.get("kind")})
    if request.method == "POST" and (form := UploadForm(request.POST, request.FILES)).is_valid():
        asked = form.cleaned_data
        try:
            kind, content = kinds[asked["kind"]], asked["file"]
            return redirect(
                services.receive(kind, content, content.name, asked["saved_at"], asked["source"], request.user)
            )
        except Refusal as refusal:
            form.add_error("file", str(refusal))
    page = Paginator(files, IMPORTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "intake/imports/imports.html", {"form": form, "page": page})


@require_http_methods(["GET", "POST"])
@never_cache
def one_import(request: SignedInRequest, pk: int) -> HttpResponse:
    # The run is read first: if it ends in between, the page merely follows for a moment longer.
    run = Run.objects.filter(work="import", subject=str(pk)).first()
    file = get_object_or_404(Import.objects.select_related("actor", "source"), pk=pk)
    kind = kinds[file.kind]
    form = (
        MappingForm(file, request.POST or None) if file.state == Import.State.WAITING and file.path.exists() else None
    )
    if request.method == "POST" and (form is None or form.is_valid()):
        if form:
            load = "load" in request.POST and form.was_checked_as_it_is
            try:
                services.resubmit(
                    file, request.user, form.cleaned_data["name"], form.mapping(), form.choices(), to_load=load
                )
            except Refusal as refusal:
                messages.warning(request, str(refusal))
        return redirect(file)
    training = None
    if file.loaded_at and file.via == Import.Via.BROWSER:
        training = Run.objects.filter(work="train", subject=kind.job, created_at__gte=file.loaded_at).last()
    context = {
        "file": file,
        "kind": kind,
        "report": file.report,
        "first_rows": _first_rows(file.report),
        "form": form,
        "run": run,
        "training": training,
        "is_busy": any(own and own.is_unfinished for own in (run, training)),
    }
    return render(request, "intake/imports/import.html", context)


@require_POST
def retry(request: SignedInRequest, pk: int) -> HttpResponse:
    file = get_object_or_404(Import.objects.exclude(via=Import.Via.COMMAND), pk=pk)
    background.start("import", str(file.pk), actor=request.user)
    return redirect(file)


@require_GET
def refused_rows(request: SignedInRequest, pk: int) -> FileResponse:
    file = get_object_or_404(Import, pk=pk)
    if not (file.tally.get("refused") and file.refused_path.exists()):
        raise Http404
    name = f"{file.file_name.partition('.')[0]} refused.csv"
    return FileResponse(file.refused_path.open("rb"), as_attachment=True, filename=name, content_type="text/csv")


def _first_rows(report: dict[str, Any]) -> list[list[Any]]:
    def shown(cell: Any, column: dict[str, Any]) -> Any:
        if cell is None or not column["is_time"]:
            return cell
        return "By its status" if cell == UNDATED else datetime.fromtimestamp(cell, UTC)

    first = report.get("first_rows", {"rows": []})
    return [list(map(shown, row, first["columns"])) for row in first["rows"]]
