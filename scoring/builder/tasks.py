"""The builder's background work, and when it falls due."""

from collections.abc import Callable

from background import services as background
from background.catalogue import SLOW, Progress, Work, schedules, works
from background.models import Run
from intake.tasks import LANE as FILES
from scoring.builder import services
from scoring.builder.models import Build, Scoring, SomeTask, Upload


def work_on(kind: type[SomeTask], service: Callable[[SomeTask, Progress], None], lane: str) -> Work:
    def perform(run: Run, progress: Progress) -> str:
        task = kind._default_manager.filter(pk=int(run.subject), finished_at=None).first()
        if task is None:
            return "It had already been dealt with."
        service(task, progress)
        return f"Done: {task}."

    return Work(perform, lane)


def discard(run: Run, progress: Progress) -> str:
    services.discard_old_files()
    return "Done."


def discard_nightly() -> None:
    background.start_nightly("discard old tables")


def register() -> None:
    works[Upload.work] = work_on(Upload, services.read_table, FILES)
    works[Build.work] = work_on(Build, services.build_model, SLOW)
    works[Scoring.work] = work_on(Scoring, services.score_file, FILES)
    works["discard old tables"] = Work(discard)
    schedules.append(discard_nightly)
