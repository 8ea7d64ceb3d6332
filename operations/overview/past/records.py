"""What the last review found, as the Overview shows it."""

from datetime import date, timedelta

from django.db.models import Min
from django.urls import reverse
from django.utils import timezone

from core.caching import cached
from operations.overview.models import DailyForecast, Review, Week
from operations.overview.past.review import STILL_JUDGED
from queueing.engine.models import Flag
from queueing.engine.teams.scope import Scope
from queueing.orders.queue import orders
from scoring.registry import charts


class Trend:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.review = Review.objects.first()
        self.weeks = list(Week.objects.filter(teams=scope.ids).defer("late_orders"))

    @cached
    def started_on(self) -> date | None:
        """When the board first pointed an order out."""
        first = Flag.objects.filter(queue=orders.name).aggregate(first=Min("at"))["first"]
        return timezone.localdate(first) if first else None

    @property
    def share(self) -> float | None:
        return _late_share(self.weeks)

    @property
    def last_whole_week(self) -> Week | None:
        latest_monday = timezone.localdate() - timedelta(weeks=1)
        return next((week for week in reversed(self.weeks) if week.monday <= latest_monday), None)

    @cached
    def before(self) -> list[Week]:
        """The week in which Ordersite started counts on neither side."""
        start = self.started_on or date.max
        return [week for week in self.weeks if week.monday + timedelta(weeks=1) <= start]

    @property
    def share_before(self) -> float | None:
        return _late_share(self.before)

    @property
    def share_since(self) -> float | None:
        start = self.started_on or date.max
        return _late_share([week for week in self.weeks if week.monday >= start])

    @property
    def chart(self) -> charts.Chart:
        points = [(week.monday, week.late_share) for week in self.weeks]
        chart = charts.lines("Share late, by week", ("", "day"), ("", "percent"), {"Late": points})
        start = self.started_on
        is_in_view = start and start >= self.weeks[0].monday
        return chart | {
            "started": start if is_in_view else None,
            "links": [_link("week", week.monday, self._scope) for week in self.weeks],
        }


class TrackRecord:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        recent = DailyForecast.objects.filter(teams=scope.ids, at__gt=timezone.now() - STILL_JUDGED)
        forecasts = list(recent.defer("orders", "late_orders"))
        self.ended = [forecast for forecast in forecasts if forecast.late is not None]
        self.running = [forecast for forecast in forecasts if forecast.late is None]
        self.settled = [forecast for forecast in self.ended if forecast.is_settled]

    @property
    def inside(self) -> int:
        return sum(forecast.verdict == DailyForecast.Verdict.INSIDE for forecast in self.settled)

    @property
    def reconstructed(self) -> int:
        return sum(forecast.is_reconstructed for forecast in self.ended)

    @property
    def first_result_on(self) -> date | None:
        return self.running[0].day + timedelta(weeks=1) if self.running else None

    @property
    def chart(self) -> charts.Chart:
        series: dict[str, charts.Points] = {
            "Late": [(said.day, said.late if said.is_settled else None) for said in self.ended],
            "Forecast": [(said.day, round(said.expected_late, 1)) for said in self.ended],
        }
        chart = charts.lines(
            "Each morning's forecast, and how many were late", ("", "day"), ("", "number"), series
        )
        return chart | {
            "range": [(said.day, said.low, said.high) for said in self.ended],
            "links": [_link("forecast", said.day, self._scope) for said in self.ended],
        }


def _link(page: str, day: date, scope: Scope) -> str:
    return reverse(f"overview:{page}", args=[day], query=scope.query)


def _late_share(weeks: list[Week]) -> float | None:
    judged = sum(week.judged for week in weeks)
    return sum(week.late for week in weeks) / judged if judged else None
