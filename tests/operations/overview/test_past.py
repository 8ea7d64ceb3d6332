from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from background.models import Run, RunState
from operations.overview import tasks
from operations.overview.models import DailyForecast, Week
from operations.overview.past import forecasts
from operations.overview.past.packing import unpacked
from operations.overview.past.records import Trend
from operations.overview.past.review import review
from queueing.engine.models import Flag
from queueing.engine.reports.results import Results
from queueing.engine.teams.scope import Scope
from queueing.orders.models import Order
from queueing.orders.queue import orders
from tests.helpers import act, command, forget, history, hours, load_orders, order, perform_waiting_runs, train
from tests.operations.overview.conftest import ids_of, words

pytestmark = pytest.mark.django_db


def judged():
    review()
    return DailyForecast.objects.get()


def tick():
    tasks.record_when_due()
    tasks.review_when_due()
    perform_waiting_runs()


def test_each_morning_is_recorded_once_as_it_was_first_said(model, time_machine):
    load_orders([order("A", due=100)])
    time_machine.move_to(datetime(2026, 6, 11, 4, 59, tzinfo=UTC))
    tick()
    assert not DailyForecast.objects.exists()
    time_machine.shift(timedelta(minutes=2))
    Order.objects.update(scored_by=None)
    tick()
    assert not DailyForecast.objects.exists()
    orders.rescore()
    tick()
    load_orders([order("B")])
    time_machine.shift(timedelta(hours=2))
    tick()
    forecasts.record()
    assert list(DailyForecast.objects.values_list("day", "due", "late")) == [(date(2026, 6, 11), 1, None)]


def test_nothing_is_recorded_with_no_model(six_orders):
    assert forecasts.record() is None
    assert not DailyForecast.objects.exists()


def test_exactly_its_orders_are_judged_by_the_deadlines_of_that_morning(model, editor, time_machine, read):
    names = ["punctual", "slow", "still open", "cancelled", "cancelled late", "extended since", "unknown"]
    load_orders([*map(order, names), order("extended before"), order("next week", due=200)])
    act(editor, "extend", "extended before", hours=20)
    forecasts.record()
    act(editor, "extend", "extended since", hours=20)
    act(editor, "close", "unknown")
    endings = [("punctual", 9), ("slow", 11), ("extended since", 20), ("extended before", 20)]
    rows = [{"id": name, "completed_at": hours(after)} for name, after in endings]
    rows += [{"id": "cancelled", "cancelled_at": hours(5)}, {"id": "cancelled late", "cancelled_at": hours(15)}]
    rows.append(order("placed later", placed=1, due=2))
    time_machine.shift(timedelta(days=6))
    load_orders(rows)
    assert judged().late is None

    time_machine.shift(timedelta(days=1, minutes=1))
    said = judged()
    assert (said.due, said.on_time, said.late, said.cancelled, said.unknown, said.waiting) == (8, 2, 4, 1, 1, 0)
    late = {"slow", "still open", "cancelled late", "extended since"}
    assert ids_of(unpacked(said.late_orders).keys) == late
    page = read(read().select_one("#forecasts tbody a")["href"])
    assert {link.text for link in page.select("#late-orders a")} == late
    assert words(page.h1).startswith("4 were late")

    time_machine.shift(timedelta(weeks=9))
    old = judged()
    assert (old.late, bytes(old.orders), bytes(old.late_orders)) == (4, b"", b"")


def test_a_hold_moves_the_deadline_that_a_target_gave(model, editor, time_machine):
    load_orders([{"id": "all", "hours": 24}], kind="targets")
    load_orders([order("held", due=None), order("not held", due=None)])
    forecasts.record()
    act(editor, "hold", "held", text="No stock")
    time_machine.shift(timedelta(days=2))
    act(editor, "resume", "held")
    time_machine.shift(timedelta(hours=1))
    act(editor, "complete", "held", "not held")
    time_machine.shift(timedelta(weeks=1))
    assert ids_of(unpacked(judged().late_orders).keys) == {"not held"}


def test_an_order_that_is_still_on_hold_does_not_keep_a_forecast_from_being_judged(model, editor, time_machine):
    load_orders([{"id": "all", "hours": 24}], kind="targets")
    load_orders([order("held", due=None), order("resumed", due=None), order("not held", due=None)])
    forecasts.record()
    act(editor, "hold", "held", "resumed", text="No stock")
    time_machine.shift(timedelta(days=8))
    act(editor, "resume", "resumed")
    load_orders([order("new")])
    said = judged()
    assert (said.late, said.postponed, said.waiting, said.unknown, said.on_time) == (1, 2, 0, 0, 0)


def test_it_waits_for_an_export_that_reaches_the_deadlines_and_forgets_one_that_is_undone(model, load, time_machine):
    rows = [order(f"N{n}") for n in range(5)]
    load(rows)
    forecasts.record()
    finished = [row | {"completed_at": hours(5)} for row in rows[1:]]
    time_machine.shift(timedelta(days=8))
    assert (judged().late, judged().waiting) == (0, 5)

    load([rows[0], *finished, order("new")], name="later.csv")
    assert (judged().late, judged().on_time, judged().waiting) == (1, 4, 0)
    command("undo_import", "last")
    assert (judged().late, judged().waiting) == (0, 5)
    command("undo_import", "last")
    assert (judged().late, judged().unknown, judged().due) == (0, 5, 5)


@pytest.mark.parametrize(
    ("late", "unknown", "waiting", "expected"),
    [
        (30, 0, 0, "inside"),
        (50, 2, 3, "inside"),
        (56, 0, 100, "above"),
        (20, 9, 0, "below"),
        (20, 10, 0, "unknown"),
        (50, 0, 6, "waiting"),
    ],
)
def test_a_verdict_holds_however_the_unsettled_orders_ended(late, unknown, waiting, expected):
    assert DailyForecast(low=30, high=55, late=late, unknown=unknown, waiting=waiting).verdict == expected


def test_the_trend_is_that_of_results_and_lists_each_weeks_late_orders(model, read):
    tick()
    weeks = Results(orders).weeks
    assert [(week.monday, week.judged, week.late_share) for week in Week.objects.all()] == [
        (monday, count, pytest.approx(share)) for monday, share, _, count in weeks.itertuples()
    ]
    link = read().select("#trend tbody a")[3]
    assert len(read(link["href"]).select("#late-orders a")) == int(link.text) > 0


def test_the_week_in_which_it_started_counts_on_neither_side():
    for day, late in ((4, 30), (11, 10), (18, 99), (25, 5)):
        Week.objects.create(monday=date(2026, 5, day), judged=100, late=late)
    Flag.objects.create(queue="orders", item=1, at=datetime(2026, 5, 20, tzinfo=UTC))
    trend = Trend(Scope(orders))
    assert (trend.share_before, trend.share_since, trend.chart["started"]) == (0.2, 0.05, date(2026, 5, 20))


def test_it_gives_the_trials_verdict_as_soon_as_one_starts_or_stops(model, read):
    tick()
    assert read().select("#trial") == []
    command("configure", "orders", "holdout_share=0.2")
    tick()
    trial = read().select_one("#trial")
    assert words(trial.p).startswith("Too early to tell")
    assert words(trial.p) in words(read(trial.a["href"]))
    command("configure", "orders", "holdout_share=0")
    tick()
    assert words(read().select_one("#trial p")) == "The trial was stopped too early to tell."


def test_a_file_is_reviewed_at_once_and_other_changes_hourly(load, time_machine):
    def reviews():
        tick()
        return Run.objects.filter(work=tasks.REVIEW, state=RunState.DONE).count()

    assert [reviews(), reviews()] == [1, 1]
    load([order("A")])
    assert reviews() == 2
    load_orders([order("B")])
    assert reviews() == 2
    time_machine.shift(timedelta(hours=1))
    assert reviews() == 3
    time_machine.shift(timedelta(hours=1))
    assert reviews() == 3


def test_past_mornings_are_forecast_without_hindsight_and_say_what_they_are(admin, client_of, read):
    load_orders(history(count=3000, days=150))
    train()
    client_of(admin).post("/overview/fill-in/")
    perform_waiting_runs()
    assert "worked out afterwards" in words(read().select_one("#forecasts"))
    assert DailyForecast.objects.filter(is_reconstructed=True).count() == 35
    first = DailyForecast.objects.earliest("day")
    due = Order.objects.filter(placed_at__lte=first.at, completed_at__gt=first.at, due_at__gte=first.at)
    assert (first.due, first.late) == (len(due), sum(row.completed_at > row.due_at for row in due))

    # Whatever came later, the first morning's forecast is the same.
    Order.objects.filter(completed_at__gt=first.at).update(completed_at=timezone.now() - timedelta(hours=1))
    forget(orders)
    forecasts.reconstruct(lambda *progress: None)
    assert DailyForecast.objects.earliest("day").expected_late == pytest.approx(first.expected_late)


@pytest.mark.parametrize("address", ["weeks/2026-13-01", "weeks/2020-01-06", "forecasts/x", "forecasts/2020-01-06"])
def test_a_day_that_is_not_on_record_is_not_found(admin, client_of, address):
    assert client_of(admin).get(f"/overview/{address}/").status_code == 404
