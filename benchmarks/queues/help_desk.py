"""Three years of generated tickets, with four events each.

One in 250 escalates, more often at severity 1.
"""

from django.db import connection
from django.utils import timezone

from background.catalogue import silently
from intake.models import Source
from queueing.engine.live import reading
from queueing.tickets.queue import tickets
from scoring.registry import services

TICKETS = """
INSERT INTO tickets_ticket
       (reference, attributes, given, revision,
        opened_at, closed_at, escalated_at, escalation_kind, customer)
SELECT 'T' || n,
       jsonb_build_object('product', 'Product ' || n %% 30, 'severity', (1 + n %% 4)::text),
       '{}', 1, opened,
       CASE WHEN opened + life < now() THEN opened + life END,
       CASE WHEN opened + life < now() AND random() < 0.01 / (1 + 3 * least(n %% 4, 1))
            THEN opened + 0.9 * life END,
       '', 'Customer ' || floor(50000 * random())
FROM (SELECT n,
             date_trunc('second', now() - interval '1095 days' * (1 - n::float / %(count)s))
                 AS opened,
             date_trunc('second', interval '1 day' * (1.5 - 3 * ln(1 - random()))) AS life
      FROM generate_series(1, %(count)s) AS n) AS drawn
"""
EVENTS = """
INSERT INTO tickets_ticketevent (item_id, at, kind, attributes, origin, fingerprint)
SELECT id, opened_at + (coalesce(closed_at, now()) - opened_at) * (step - random()) / 4,
       (ARRAY['replied', 'chased', 'handed off'])[1 + floor(3 * random())],
       jsonb_build_object('team', 'Team ' || floor(40 * random()),
                          'state', 'State ' || floor(5 * random())),
       'log', step
FROM tickets_ticket, generate_series(1, 4) AS step ORDER BY id, step
"""


def fill(count: int) -> None:
    Source.objects.create(kind="tickets", arrived_at=timezone.now())
    with connection.cursor() as cursor:
        cursor.execute("SELECT setseed(0)")
        cursor.execute(TICKETS, {"count": count})
        cursor.execute(EVENTS)
        cursor.execute("VACUUM ANALYZE")


def train() -> str:
    """All that the command does, from reading to scoring the open tickets."""
    version = services.train(tickets, timezone.now(), silently).version
    scored = tickets.schema.items.filter(scored_by=version).count()
    return f"{version.figures['rows']:,} snapshots, {scored:,} open tickets scored"


def read_everything() -> None:
    reading.facts_of(tickets.schema, tickets.schema.items)
