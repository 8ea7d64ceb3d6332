"""What a file says by the items that it leaves out."""

from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median

import pandas as pd
from django.db.models import Q

from background.catalogue import Progress
from core import bulk
from core.words import counted
from intake.kinds import Batch, Plan, Writing
from intake.models import Source
from intake.parsing.findings import Question
from intake.storing.export_time import Delivery
from queueing.engine.queue import Queue
from queueing.engine.schema import Schema

FIRST_LIMIT = 0.5
LEAST_LIMIT = 0.3
TIMES_THE_USUAL = 2
FEW = 3
# A file of open items repeats at least this share of those that are already on the board.
LEAST_REPEATED = 0.1
# A program may well add a detail to one of the export's items, and have others of its own.
SHARED_WITH_A_KEY = 0.5
FILES_FOR_A_HABIT = 3


@dataclass
class WithAbsences(Plan):
    rows: Plan
    queue: Queue
    absent: list[str]
    returned: list[str]
    at: float

    @property
    def is_empty(self) -> bool:
        return self.rows.is_empty and not self.absent and not self.returned

    def write(self, progress: Progress, writing: Writing) -> None:
        self.rows.write(progress, writing)
        schema, moment = self.queue.schema, datetime.fromtimestamp(self.at, UTC)
        steps: list[tuple[list[str], Q, dict[str, object]]] = [
            (self.absent, _open(schema), {"unknown_at": moment, "absent": True}),
            (self.returned, Q(absent=True), {"unknown_at": None, "absent": False}),
        ]
        for ids, still, values in steps:
            for some in bulk.chunks(ids):
                with writing() as revision:
                    schema.items.filter(still, reference__in=list(some)).update(**values, revision=revision)


def added_to(rows: Plan, queue: Queue, batch: Batch, delivery: Delivery) -> Plan:
    """Takes the absent off the board if the file lists open items only, and brings back those listed again."""
    schema, listed = queue.schema, batch.typed["id"]
    unfinished = batch.typed[list(schema.endings)].isna().all(axis="columns")
    plan = WithAbsences(rows, queue, absent=[], returned=[], at=delivery.taken_at)
    plan.tally = rows.tally
    if delivery.is_older:
        if delivery.newest and (delivery.newest.mapping or {}).get("lists") == "open":
            # The newer file has already shown that whatever is new here is gone.
            stored = bulk.read_among(schema.items, "reference", listed.dropna().tolist(), ["reference"])["reference"]
            plan.absent, plan.at = listed[~listed.isin(stored) & unfinished].tolist(), delivery.previous
        return plan

    # A row that only adds a detail, such as an invoice number, doesn't say that the item is still open.
    if schema.opened in batch.present and (delivery.lists == "open" or batch.present.intersection(schema.outcomes)):
        taken = datetime.fromtimestamp(delivery.taken_at, UTC)
        gone = bulk.read(schema.items.filter(absent=True, unknown_at__lte=taken), ["reference"])["reference"]
        if gone.size:
            plan.returned = gone[gone.isin(listed[unfinished & ~listed.index.isin(batch.findings.bad_lines)])].tolist()
        plan.tally.returned = len(plan.returned)
    if delivery.lists == "open" and listed.size and not unfinished.any():
        batch.findings.note(f"Every row is finished, so this file is not taken as the list of open {queue.name}")
    elif delivery.lists == "open":
        expected = _expected(schema, listed, delivery)
        plan.absent = expected[~expected.isin(listed)].tolist()
        plan.tally.absent = len(plan.absent)
        plan.absent_share = len(plan.absent) / len(expected) if expected.size else None
        _doubt_a_large_disappearance(plan, batch, delivery, len(expected))
    elif delivery.is_a_file and unfinished.all() and schema.opened in batch.present:
        expected = _expected(schema, listed, delivery)
        if absent := int((~expected.isin(listed)).sum()):
            _ask_what_it_lists(queue, batch, delivery, absent, len(expected))
    return plan


def shows_an_earlier_day(schema: Schema, batch: Batch, delivery: Delivery) -> bool:
    """It lacks what has happened since to its own rows, or it lists everything that was open then and still is."""
    then, typed = datetime.fromtimestamp(delivery.latest_time, UTC), batch.typed
    for name in schema.times[1:]:
        since = bulk.read(schema.items.filter(**{f"{name}__gt": then}), ["reference"])["reference"]
        if (name in batch.present or name == "unknown_at") and typed["id"][typed[name].isna()].isin(since).any():
            return True
    lasting = bulk.read(schema.items.filter(_open(schema), **{f"{schema.opened}__lte": then}), ["reference", "given"])
    own = lasting["reference"][lasting["given"].map(lambda given: str(delivery.source.pk) in given).astype(bool)]
    return len(own) > 1 and bool(own.isin(typed["id"]).all())


def _open(schema: Schema) -> Q:
    return Q(**dict.fromkeys(schema.endings))


def _expected(schema: Schema, listed: pd.Series, delivery: Delivery) -> pd.Series:
    """The open items of the system that the file is from. Another source counts if the file repeats its items."""
    opened = {f"{schema.opened}__lte": datetime.fromtimestamp(delivery.taken_at, UTC)}
    items = bulk.read(schema.items.filter(_open(schema), **opened), ["reference", "given"])
    listed_share = items.assign(given=items["given"].map(list), listed=items["reference"].isin(listed))
    listed_share = listed_share.explode("given").groupby("given")["listed"].mean()
    keys = {str(pk) for pk in Source.objects.exclude(api_key=None).values_list("pk", flat=True)}
    system = {
        own for own, share in listed_share.items() if share > (SHARED_WITH_A_KEY if own in keys else LEAST_REPEATED)
    }
    return items["reference"][~items["given"].map((system | {str(delivery.source.pk)}).isdisjoint).astype(bool)]


def _doubt_a_large_disappearance(plan: WithAbsences, batch: Batch, delivery: Delivery, expected: int) -> None:
    shares, count = delivery.recent_absent_shares, len(plan.absent)
    usual = median(shares) if shares else None
    limit = max(FIRST_LIMIT if len(shares) < FILES_FOR_A_HABIT else LEAST_LIMIT, TIMES_THE_USUAL * (usual or 0))
    is_large = (count > FEW and count > limit * expected) or (count and batch.typed.empty)
    if is_large and not delivery.choices.confirm_absences:
        usually = "" if usual is None else f", where {usual:.0%} is usual"
        batch.findings.question = Question(
            f"{count:,} of the {counted(expected, f'open {plan.queue.noun}')} ({count / expected:.0%}) are not in this "
            f"file{usually}. If the export was filtered or cut short, they should not leave the board.",
            "confirm-absences",
        )


def _ask_what_it_lists(queue: Queue, batch: Batch, delivery: Delivery, absent: int, expected: int) -> None:
    cause = f"No row in the file is finished, and it leaves out {counted(absent, f'open {queue.noun}')}"
    if delivery.lists is None and expected - absent > max(1, LEAST_REPEATED * expected):
        batch.findings.question = Question(
            f"{cause}. If it lists open {queue.name} only, those have left; otherwise they stay on the board.",
            "lists",
            ["open", "everything"],
        )
    else:
        batch.findings.note(f"{cause}. Those stay on the board unless you say that it lists open {queue.name} only")
