import logging

from celery import shared_task, signals
from django.conf import settings

from accounts import jobs
from background import pulses, services, worker
from background.catalogue import schedules

logger = logging.getLogger(__name__)


@shared_task
def perform(run_id: int) -> None:
    worker.perform(run_id, is_in_the_server=not settings.REDIS_URL)


@shared_task
def tick() -> None:
    pulses.note(pulses.Part.TICK)
    jobs.forget()
    for check in (services.sweep, *schedules):
        try:
            check()
        except Exception:
            # One job's trouble must not stop the others' schedules.
            logger.exception("The scheduled check %s failed", check.__name__)


@signals.worker_ready.connect
def announce_worker(**signal: object) -> None:
    pulses.keep_up(pulses.Part.WORKER)


@signals.beat_init.connect
def announce_scheduler(**signal: object) -> None:
    pulses.keep_up(pulses.Part.SCHEDULER)
