"""What a checked file amounts to, as plain data that is kept with its import."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby, islice
from typing import Any, TypedDict

import pandas as pd

from core import bulk
from core.spelling import plain_name
from core.words import counted, percentage, quoted
from intake import selectors
from intake.files.encodings import AccentedLine
from intake.files.table import Table
from intake.files.tabulating import REFUSAL_COLUMNS
from intake.kinds import Kind
from intake.models import Attribute
from intake.parsing.batch import Batch
from intake.parsing.findings import Findings
from intake.parsing.roles import AttributeRole
from intake.storing.differences import Differences
from intake.storing.loading import CheckedRows

PROBLEMS_SHOWN = 20
ROWS_SHOWN = 3
ROWS_FOR_A_VALUE = 100
EXAMPLES = 3
EXAMPLE_LENGTH = 60
ROWS_COMPARED = 2000
LEAST_TO_COMPARE = 10
TELLING_GAP = 0.3
MOST_DIFFERENCES = 3
MOSTLY_JUDGED = 0.8
ONLY_FOR_MAPPING = ("first_rows", "offered", "accented_line", "doubts", "said", "copied_from")


class ColumnPreview(TypedDict):
    name: str
    examples: list[str]


class FieldPreview(TypedDict):
    name: str
    is_time: bool


class FirstRows(TypedDict):
    """The kind's own columns as they were understood."""

    columns: list[FieldPreview]
    rows: list[list[str | float | None]]


def describe_columns(table: Table) -> list[ColumnPreview]:
    columns = []
    for name in table.names:
        distinct = list(dict.fromkeys(table.sample(name)))
        examples = [cell[:EXAMPLE_LENGTH] for cell in distinct[:EXAMPLES]]
        columns.append(ColumnPreview(name=name, examples=examples))
    return columns


def describe_line(line: AccentedLine) -> dict[str, object]:
    # As pairs, because PostgreSQL does not keep the order of an object's keys.
    return {"number": line.number, "readings": list(line.readings.items())}


def without_examples(report: dict[str, Any]) -> dict[str, Any]:
    """They help to map a file, but some are from columns that are not to be kept."""
    kept = {part: said for part, said in report.items() if part not in ONLY_FOR_MAPPING}
    columns = report.get("columns", [])
    if "roles" in report:
        kept["roles"] = [[role, name, ""] for role, name, _ in report["roles"]]
    kept["columns"] = [{"name": column["name"], "examples": []} for column in columns]
    return kept


def without_cells(report: dict[str, Any]) -> dict[str, Any]:
    """What was said about refused rows quotes them, and so is kept no longer than they are."""
    kept = without_examples(report)
    kept.update(problems=[], differences=[], questions=[])
    if "changes" in kept:
        kept["changes"] = kept["changes"] | {"examples": [], "overrides": []}
    return kept


def describe(checked: CheckedRows) -> dict[str, object]:
    kind = checked.kind
    batch = checked.changeset.batch
    offered = None
    if kind.offer and checked.tally.added:
        batch, offered = kind.offer.previewed(batch, checked.delivery.choices.answers)
    is_good = batch.is_good
    good = batch.where(is_good)
    outcomes = kind.outcomes(batch, checked.delivery.taken_at)
    good_outcomes = outcomes[outcomes.index.isin(good.lines)]

    differences = []
    if not is_good.all():
        bad = batch.where(~is_good)
        differences = [*_outcome_gap(outcomes, bad, kind.outcome), *_attribute_gaps(good, bad)]
    return {
        "tally": asdict(checked.tally),
        "headline": _headline(kind, good, good_outcomes, checked.delivery.taken_at),
        "notes": checked.findings.notes,
        "taken_at": checked.delivery.taken_at,
        "changes": _changes(checked.changeset.differences),
        "is_older": checked.delivery.is_older,
        "first_rows": _first_rows(kind, good),
        "rate": _rate(good_outcomes, kind.outcome),
        "leaks": _leaks(checked, good),
        "roles": _roles(checked, good),
        "problems": list(map(str, islice(checked.findings.problems(), PROBLEMS_SHOWN))),
        "differences": differences,
        "offered": offered,
    }


def refused_rows(table: Table, findings: Findings) -> Iterator[list[object]]:
    """As they were in the file, so that they can be mended and loaded, with the reason last."""
    yield [*table.names, *REFUSAL_COLUMNS]
    by_line = groupby(findings.problems(), key=lambda problem: problem.line)
    for lines in bulk.chunks(findings.bad_lines):
        rows = table.rows(lines, table.names).to_numpy()
        for cells, (line, problems) in zip(rows, by_line, strict=False):
            reasons = [f"{problem.column}: {problem.cause}" for problem in problems]
            yield [*cells, line, " ".join(reasons)]


def _headline(kind: Kind, good: Batch, outcomes: pd.Series, at: float) -> str:
    """Such as "412 orders: 37 open, 9% late"."""
    rows = kind.counted(len(good))
    parts = kind.standing(good, at) if len(good) else []
    if len(outcomes) >= MOSTLY_JUDGED * len(good) > 0:
        parts.append(f"{percentage(outcomes.mean())} {kind.outcome}")
    elif outcomes.any():
        # A rate among only some of the rows would be taken for that of all.
        parts.append(f"{outcomes.sum():,.0f} {kind.outcome} so far")
    return f"{rows}: {', '.join(parts)}" if parts else rows


def _changes(differences: Differences) -> dict[str, object]:
    counts = sorted(differences.counts.items(), key=lambda pair: -pair[1])
    total = sum(differences.counts.values())
    return asdict(differences) | {"counts": counts, "total": total}


def _rate(outcomes: pd.Series, outcome: str) -> str:
    if outcomes.empty:
        return ""
    return f"{outcomes.mean():.1%} of the {len(outcomes):,} whose outcome it shows were {outcome}."


def _roles(checked: CheckedRows, good: Batch) -> list[list[str]]:
    """Each of the file's columns that will have a role, as the role, its name and a value."""
    roles = selectors.catalogue(checked.kind.catalogue) | good.role_changes
    names = [name for name in good.attribute_names if roles.get(name)]
    first = good.take(slice(ROWS_FOR_A_VALUE))
    found = [[roles[name], name, _example(first.attributes[name].tolist())] for name in names]
    # A ticket's customer is a column of its own.
    customer = AttributeRole.CUSTOMER.value
    if checked.kind.takes_roles and customer in good.present:
        found.append([customer, checked.findings.name(customer), _example(first.filled(customer))])
    order: list[str] = list(AttributeRole)
    return sorted(found, key=lambda shown: order.index(shown[0]))


def _example(values: Iterable[str | None]) -> str:
    return next(filter(None, values), "")[:EXAMPLE_LENGTH]


def _leaks(checked: CheckedRows, good: Batch) -> dict[str, str]:
    said = selectors.attributes_known(checked.kind.catalogue) | checked.delivery.choices.known
    trusted = {plain_name(name) for name in said if said[name] == Attribute.Known.AT_THE_START}
    leaks = checked.kind.leaks(good, checked.delivery.taken_at)
    return {name: evidence for name, evidence in leaks.items() if plain_name(name) not in trusted}


def _first_rows(kind: Kind, good: Batch) -> FirstRows:
    columns = [column for column in kind.columns if not good.is_blank(column.name).all()]
    shown = good.typed.only(column.name for column in columns).take(slice(ROWS_SHOWN))
    return {
        "columns": [{"name": column.name, "is_time": column.type.is_time} for column in columns],
        "rows": [list(row.values()) for row in bulk.as_rows(shown)],
    }


def _outcome_gap(outcomes: pd.Series, bad: Batch, outcome: str) -> Iterator[str]:
    is_refused = outcomes.index.isin(bad.lines)
    refused = outcomes[is_refused]
    kept = outcomes[~is_refused]
    if refused.empty or kept.empty:
        return
    words = (
        f"Of the {counted(len(refused), 'refused row')} with a known outcome, "
        f"{refused.mean():.1%} were {outcome}, against {kept.mean():.1%} of the rest."
    )
    if outcomes.sum():
        words += f" They hold {refused.sum() / outcomes.sum():.0%} of all the {outcome} ones."
    yield words


def _attribute_gaps(good: Batch, bad: Batch) -> list[str]:
    """The values that are far commoner among the refused rows."""
    if min(len(good), len(bad)) < LEAST_TO_COMPARE:
        return []
    kept = good.sample(ROWS_COMPARED).attribute_frame()
    gaps = {}
    for name, refused in bad.sample(ROWS_COMPARED).attribute_frame().items():
        for value, count in refused.value_counts().head(1).items():
            theirs = count / len(refused)
            others = (kept[name] == value).mean()
            shares = f"in {theirs:.0%} of the refused rows, and {others:.0%} of the rest"
            if theirs - others >= TELLING_GAP:
                gaps[f"{name} is {quoted(value)} {shares}."] = theirs - others
    if not gaps:
        return ["No attribute sets the refused rows clearly apart from the rest."]
    return sorted(gaps, key=gaps.__getitem__, reverse=True)[:MOST_DIFFERENCES]
