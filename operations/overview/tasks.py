"""The Overview's background work, and when it falls due."""

import zlib

from django.db.models import Count, Max
from django.utils import timezone

from background import services as background
from background.catalogue import SLOW, Progress, Work, schedules, works
from background.models import Run
from core.words import counted
from intake.models import Import
from intake.storing import revisions
from operations.overview import mail
from operations.overview.models import DailyForecast
from operations.overview.past import forecasts, review
from queueing.engine.teams.scope import scopes_in_use
from queueing.orders.models import Trial
from queueing.orders.queue import orders
from scoring.registry.selectors import published_id

RECORD = "record forecast"
REVIEW = "review weeks"
RECONSTRUCT = "forecast the past"
SEND = "email overview"


def fill_in(progress: Progress) -> int:
    """Gives a new installation, or the demo, earlier forecasts and their outcomes."""
    count = forecasts.reconstruct(progress)
    progress("Judging the forecasts")
    review.review()
    return count


def record(run: Run, progress: Progress) -> str:
    return "Recorded." if forecasts.record() else "Nothing is due."


def review_weeks(run: Run, progress: Progress) -> str:
    progress("Counting the late ones")
    review.review()
    return "Done."


def reconstruct(run: Run, progress: Progress) -> str:
    return f"Made {counted(fill_in(progress), 'forecast')}."


def send(run: Run, progress: Progress) -> str:
    # Or the email could give the results of before the weekend.
    if review.is_outdated():
        review.review()
    return f"Sent {counted(mail.send_if_due(), 'email')}."


def record_when_due() -> None:
    now = timezone.localtime()
    if now.time() < forecasts.MORNING or DailyForecast.objects.filter(day=now.date()).exists():
        return
    # While a file or a new model is being scored, the forecast is not yet what people will see.
    if published_id(orders) and not orders.has_stale_scores():
        background.start(RECORD, occasion=_this_hour())


def review_when_due() -> None:
    """At once after a file or its undoing, a trial's start or end, or a change of teams.

    Otherwise hourly.
    """
    if not review.is_outdated():
        return
    loaded = Import.objects.filter(kind=orders.name, state=Import.State.LOADED)
    last_file = loaded.aggregate(last=Max("pk"))["last"]
    last_removal = revisions.last_removal(orders.name)
    trials = Trial.objects.aggregate(begun=Count("pk"), ended=Count("ended_at"))
    teams = zlib.crc32(" ".join(scope.key for scope in scopes_in_use(orders)).encode())
    occasion = f"{_this_hour()} {last_file} {last_removal} {sum(trials.values())} {teams}"
    background.start(REVIEW, occasion=occasion)


def send_when_due() -> None:
    if mail.is_due():
        background.start(SEND, occasion=_this_hour())


def register() -> None:
    works[RECORD] = Work(record)
    works[REVIEW] = Work(review_weeks, SLOW)
    works[RECONSTRUCT] = Work(reconstruct, SLOW)
    works[SEND] = Work(send, SLOW)
    schedules.extend([record_when_due, review_when_due, send_when_due])


def _this_hour() -> str:
    return f"{timezone.localtime():%Y-%m-%d %H}"
