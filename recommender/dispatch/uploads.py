"""A dispatcher's file of carriers. It is small and uses the product's own column names, so it needs no preview."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from accounts.models import User
from core.refusal import Refusal
from intake.imports import services
from intake.models import Import

MAPPING = "Dispatchers' files"


def load_carriers(actor: User, upload: UploadedFile) -> str:
    """Returns what it did, in words."""
    file = Import.objects.create(
        kind="carriers",
        mapping_name=MAPPING,
        via=Import.Via.BROWSER,
        actor=actor,
        state=Import.State.LOADING,
        file_name=upload.name or "",
        size=upload.size or 0,
        saved_at=timezone.now(),
    )
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "carriers").write_bytes(upload.read())
        try:
            load = services.process(file, path)
        except Refusal as refusal:
            raise Refusal("\n".join([str(refusal), *file.report.get("problems", [])])) from refusal
    others = ", ".join(load.batch.attribute_names)
    unused = [f"These columns are kept, but play no part in matching: {others}."] if others else []
    return " ".join([f"Carriers: {load.tally}", *load.findings.notes, *unused])
