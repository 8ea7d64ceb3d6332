"""Checksums and fingerprints are stored, so the same cells must always give the same ones.

The expected values are those that version 0.1.0 stores for these files.
"""

from queueing.leads.models import LeadEvent
from queueing.orders.models import Assignee, Order, OrderEvent
from queueing.tickets.models import Ticket, TicketEvent

ORDERS = """id,placed_at,due_at,completed_at,assignee,status,Price,seen on
A,2026-03-29 02:30:45,2026-04-02,2026-04-01T10:00:00Z,Zoë,open,"$1,200.50",25 March 2026
B,2026-01-05 09:00,2026-01-09 17:30,,,Cancelled,3.0,2026-01-06 08:15:59
"""
ORDER_EVENTS = """order_id,at,kind,due_at,Why Not
A,2026-03-30 10:00,Declined,,"“Too far”, she said"
A,2026-03-30 10:00,Declined,,"“Too far”, she said"
B,2026-01-06 10:00,extended,2026-01-12,3.50
"""
TICKET_LOG = """ticket_id,at,status,Client
T,2026-05-01 09:00,new,Acme
T,2026-05-02 09:00,closed,Acme
T,2026-05-03 09:00,open,Acme
"""


def checksums(model):
    return [digits for record in model.objects.order_by("reference") for digits in record.given.values()]


def fingerprints(events):
    return list(events.order_by("at", "pk").values_list("fingerprint", flat=True))


def test_the_checksums_of_times_text_and_statuses(load):
    load(ORDERS, "--when=status=cancelled:cancelled_at")
    assert checksums(Order) == [
        "01c3575e01c36da20000000001c36a5affffffffc79eed1400000000a47083a42cf14e73de3d8209",
        "01c1862201c19edc0000000000000000000000010000000000000000f9f5fbc76dd28e9b8585282b",
    ]


def test_the_checksums_of_numbers_and_times_of_day(load):
    load("id,available_from,capacity\nann,5:30 PM,3\nbo,2026-07-01,2.5\n", kind="assignees")
    assert checksums(Assignee) == [
        "0000000000000000ccd193e9000000006dd28e9b00000000",
        "00000000000000006404b3c500000000851a25e300000000",
    ]


def test_the_fingerprints_of_events(load):
    load(ORDERS)
    load(ORDER_EVENTS, kind="order_events")
    assert fingerprints(OrderEvent.objects) == [
        "19cb8283c19bec547f50bddd00000000",
        "7eeaa31836beacc2b75ee32700000000",
        "7eeaa31836beacc2b75ee32700000001",
    ]


def test_the_fingerprint_of_a_flag(load):
    load("lead_id,at,kind,answered\nL,2026-05-01 09:00,call,yes\n", kind="lead_events")
    assert fingerprints(LeadEvent.objects) == ["06b3aab46d505fe15bb99d0800000000"]


def test_the_fingerprints_of_a_log_and_of_its_reopenings(load):
    Ticket.objects.create(pk=7, reference="T", opened_at="2026-05-01T07:00Z", revision=0)
    load(TICKET_LOG, "--map=customer=Client", "--when=status=closed:closed_at", kind="ticket_events")
    assert fingerprints(TicketEvent.objects) == [
        "240d94e15318578211ee0c9000000000",
        "c485a4048fb17b6d01c68a82e236a020",
        "7a96cf1272d34f896e52333e00000000",
        "d6d187732de5fd6916c5f4f392fb2255",
        "12e7753a4e5c1942b30140fb00000000",
    ]
