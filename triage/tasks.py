"""Retuning in the background, and when it falls due."""

import time

from background import services as background
from background.catalogue import Progress, Work, schedules, works
from background.models import Run
from intake.storing import revisions
from triage import selectors
from triage.items import deciding
from triage.models import JOB
from triage.thresholds import tuning

SECONDS_BETWEEN_TUNINGS = 15 * 60


def retune(run: Run, progress: Progress) -> str:
    result = tuning.retune()
    deciding.score_whatever_is_stale()
    return result


def retune_when_due() -> None:
    survey = selectors.survey()
    if survey and survey.result["revision"] != revisions.current(JOB):
        background.start("retune", JOB, occasion=f"{time.time() // SECONDS_BETWEEN_TUNINGS:.0f}")


def register() -> None:
    works.update(retune=Work(retune))
    schedules.append(retune_when_due)
