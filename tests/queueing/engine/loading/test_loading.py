from datetime import timedelta

import pandas as pd
import pytest
from django.utils import timezone

from core import bulk
from core.refusal import Refusal
from intake.storing import revisions
from intake.storing.changeset import Tally
from queueing.engine.live import reading
from queueing.orders.models import Order, OrderEvent
from queueing.orders.queue import orders
from tests.helpers import all_facts, board, finish, hours, items_of, load_events, load_orders, order

pytestmark = pytest.mark.django_db


def attribute(name, at=None):
    return items_of(orders, at=at or timezone.now()).attributes.frame[name].tolist()


def test_loading_twice_changes_nothing():
    rows = [order("A", accepted=-2, format="PDF", assignee="Desk 1", words="3.0"), order("B")]
    load_orders(rows)
    revision = revisions.current("orders")
    assert load_orders([rows[0] | {"words": "3", "format": "pdf"}, rows[1]]).tally == Tally(
        added=0, changed=0, unchanged=2
    )
    assert revisions.current("orders") == revision


def test_for_a_repeated_id_the_last_row_wins_and_the_report_says_so():
    report = load_orders([order("A", format="PDF"), order("A", format="Word")])
    assert Order.objects.get().attributes == {"format": "Word"}
    assert "last row wins" in report.findings.notes[0]


def test_an_optional_time_out_of_sequence_is_clamped_and_reported():
    report = load_orders([order("A", placed=-5, accepted=-9), order("B", placed=-5, accepted=-1, completed=-2)])
    early, late = Order.objects.order_by("reference")
    assert (early.accepted_at, late.accepted_at) == (early.placed_at, late.completed_at)
    assert len(report.findings.notes) == 2


def test_missing_columns_and_blank_cells_leave_fields_as_they_were():
    load_orders([order("A", accepted=-0.5, assignee="Desk 1", format="PDF")])
    before = Order.objects.values("placed_at", "due_at", "accepted_at", "assignee", "attributes").get()
    load_orders([{"id": "A", "completed_at": hours(0), "accepted_at": None, "format": None}])
    assert Order.objects.filter(completed_at__isnull=False).values(*before).get() == before


def test_a_changed_attribute_or_deadline_does_not_rewrite_the_past():
    row = order("A", placed=-5, due=10, format="Word")
    load_orders([row])
    assert "dated" in load_orders([row | {"format": "PDF", "due_at": hours(30)}]).findings.notes[0]
    earlier = timezone.now() - timedelta(hours=1)
    assert (attribute("format", earlier), attribute("format")) == (["Word"], ["PDF"])
    assert (round(board(at=earlier).left["A"] / 3600), round(board().left["A"] / 3600)) == (11, 30)


def test_a_value_can_change_and_change_back():
    row = order("A")
    for value in ("Word", "PDF", "Word", "PDF", "PDF"):
        load_orders([row | {"format": value}])
        assert attribute("format") == [value]
    assert OrderEvent.objects.count() == 3


def test_loading_the_orders_again_does_not_undo_an_event():
    row = order("A", placed=-5, due=10, assignee="Desk 1")
    load_orders([row])
    load_events({"order_id": "A", "at": hours(-1), "due_at": hours(30), "assignee": "Desk 2"})
    load_orders([row])
    assert (round(board().left["A"] / 3600), board().assignee["A"]) == (30, "Desk 2")


def test_a_column_that_no_file_had_before_counts_as_known_at_placement():
    load_orders([order("A")])
    load_orders([{"id": "A", "Format": "PDF"}])
    load_orders([{"id": "A", "format": "PDF"}])
    assert (Order.objects.get().attributes, OrderEvent.objects.count()) == ({"Format": "PDF"}, 0)


def test_a_row_with_a_new_placement_time_corrects_its_first_deadline():
    load_orders([order("A", placed=-500, due=-400)])
    load_orders([order("A", placed=-5, due=10)])
    assert (Order.objects.get().due_at > timezone.now(), OrderEvent.objects.count()) == (True, 0)


def test_identical_events_are_each_kept_but_never_loaded_twice(six_orders):
    declined = {"order_id": "A", "at": hours(-1), "kind": "declined"}
    assert load_events(declined, declined).tally.added == 2
    assert load_events(declined, declined, declined | {"note": None}).tally == Tally(1, 0, 2)


def test_events_that_share_a_moment_apply_in_file_order_and_blanks_change_nothing():
    load_orders([order("A", placed=-5, format="Word", quality="Fair")])
    event = {"order_id": "A", "at": hours(-1)}
    load_events(event | {"format": "PDF"}, event | {"format": "LaTeX"}, event | {"quality": "Rough"})
    assert attribute("format") + attribute("quality") == ["LaTeX", "Rough"]


def test_an_event_for_an_unknown_order_stops_the_file(six_orders):
    with pytest.raises(Refusal, match="order_id: 'Z' is not among the orders"):
        load_events({"order_id": "A", "at": hours(-1)}, {"order_id": "Z", "at": hours(-1)})
    assert not OrderEvent.objects.exists()


def test_an_event_that_tries_to_complete_an_order_is_refused_rather_than_ignored(six_orders):
    with pytest.raises(Refusal, match="An event cannot set completed_at"):
        load_events({"order_id": "A", "at": hours(0), "completed_at": hours(0)})


def test_memory_refreshed_from_changed_rows_equals_a_fresh_read(six_orders):
    kept, seen = all_facts(orders), revisions.current("orders")
    finish("B")
    load_events({"order_id": "C", "at": hours(-1), "kind": "declined", "format": "LaTeX"})
    load_orders([order("G", format="Pages", colour="red")])
    kept, fresh = kept.replacing(reading.facts_changed_since(orders.schema, seen)), all_facts(orders)
    for part in ("items", "attributes", "events", "changes"):
        ours, theirs = (getattr(facts, part).frame.astype(object) for facts in (kept, fresh))
        pd.testing.assert_frame_equal(ours, theirs, check_like=True)


@pytest.mark.parametrize(("kind", "opened"), [("tickets", "opened_at"), ("leads", "created_at")])
def test_a_file_that_only_amends_needs_no_opening_times(load, kind, opened):
    load(f"id,{opened}\nA,2026-06-01 09:00\n", kind=kind)
    assert load("id,colour\nA,red\n", kind=kind) == "0 added, 1 changed, 0 unchanged."


def test_a_run_of_new_ids_spoils_only_its_own_rows(six_orders, load, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 1)
    report = load("id,colour\nZ,red\nA,red\n", "--skip-bad-rows")
    assert report == "0 added, 1 changed, 0 unchanged, 1 skipped."


def test_a_stored_event_is_filled_in_by_one_row_only(six_orders, load, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 1)
    at = hours(-1)
    load(f"order_id,at,kind\nA,{at},declined\n", kind="order_events")
    later = f"order_id,at,kind,by\nA,{at},declined,Ann\nA,{at},declined,Bo\n"
    assert load(later, kind="order_events") == "1 added, 0 changed, 1 unchanged."
