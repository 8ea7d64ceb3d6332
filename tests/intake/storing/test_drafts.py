import gc

import pytest

from intake.files import table
from intake.storing import changeset, revisions
from intake.storing.records import RecordChangeset
from queueing.orders.models import Order, OrderEvent

IDS = list("ABCDEF")


def orders(**cells):
    times = {"placed_at": "2026-06-01 09:00", "due_at": "2026-06-20 09:00"}
    return [{"id": reference, **times, **cells} for reference in IDS]


@pytest.fixture
def compared_again(load, monkeypatch):
    """The ids of such rows, when only two rows' drafts are kept uncompressed."""
    load(orders(region="North"))
    monkeypatch.setattr(table, "ROWS_IN_A_BLOCK", 2)
    ids = []

    def compare_again(self, batch):
        ids.extend(batch.typed["id"])
        return self.compare(batch)

    monkeypatch.setattr(RecordChangeset, "compare_again", compare_again)
    return ids


@pytest.mark.parametrize(("most_bytes", "expected"), [(10**6, ""), (1, "EF"), (0, "CDEF")])
def test_drafts_are_kept_to_a_limit(load, compared_again, monkeypatch, most_bytes, expected):
    monkeypatch.setattr(changeset, "MOST_COMPRESSED_BYTES", most_bytes)
    assert "6 changed" in load(orders(region="South", completed_at="2026-06-03 09:00"))
    assert compared_again == list(expected)
    assert Order.objects.filter(completed_at__day=3).count() == 6
    events = OrderEvent.objects.order_by("pk").values_list("item__reference", "attributes")
    assert list(events) == [(reference, {"region": "South"}) for reference in IDS]
    assert gc.isenabled()


def test_a_compressed_draft_yields_to_another_writer(load, compared_again, monkeypatch):
    writes = RecordChangeset.writes

    def writes_after_somebody_else(self, progress):
        with revisions.writing("orders") as revision:
            Order.objects.filter(reference="F").update(revision=revision)
        return writes(self, progress)

    monkeypatch.setattr(RecordChangeset, "writes", writes_after_somebody_else)
    load(orders(region="South"))
    assert compared_again == ["E", "F"]
    assert OrderEvent.objects.count() == 6
