"""A dispatcher's file of carriers. It is small and uses our column names, so it has no preview."""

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
        path = Path(folder) / "carriers"
        path.write_bytes(upload.read())
        try:
            load = services.process(file, path)
        except Refusal as refusal:
            lines = [str(refusal), *file.report.get("problems", [])]
            raise Refusal("\n".join(lines)) from refusal
    others = ", ".join(load.batch.attribute_names)
    sentences = [f"Carriers: {load.tally}", *load.findings.notes]
    if others:
        sentences.append(f"These columns are kept, but play no part in matching: {others}.")
    return " ".join(sentences)
