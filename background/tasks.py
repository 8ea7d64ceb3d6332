import logging

from celery import shared_task

from background import services, worker
from background.catalogue import schedules

logger = logging.getLogger(__name__)


@shared_task
def perform(run_id: int) -> None:
    worker.perform(run_id)


@shared_task
def tick() -> None:
    for check in (services.sweep, *schedules):
        try:
            check()
        except Exception:
            # One job's trouble must not stop the others' schedules.
            logger.exception("The scheduled check %s failed", check.__name__)
