"""What a checked file amounts to, as plain data that is kept with its import."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby, islice
from typing import Any

import pandas as pd

from core import bulk
from core.spelling import plain_name
from core.words import counted, quoted
from intake import selectors
from intake.files.table import Table
from intake.kinds import Batch
from intake.models import Attribute
from intake.parsing.findings import Findings
from intake.storing.loading import Load

PROBLEMS_SHOWN = 20
ROWS_SHOWN = 5
EXAMPLES = 3
EXAMPLE_LENGTH = 60
ROWS_COMPARED = 2000
LEAST_TO_COMPARE = 10
TELLING_GAP = 0.3
MOST_DIFFERENCES = 3
OLDER = "This file is older than one that is already loaded, so it only adds what is missing"


def describe_columns(table: Table) -> list[dict[str, Any]]:
    return [
        {"name": name, "examples": [cell[:EXAMPLE_LENGTH] for cell in dict.fromkeys(table.sample(name))][:EXAMPLES]}
        for name in table.names
    ]


def without_examples(report: dict[str, Any]) -> dict[str, Any]:
    """They help to map a file, and some are from columns that were left out so as not to be kept."""
    columns = [{"name": column["name"], "examples": []} for column in report.get("columns", [])]
    return {part: said for part, said in report.items() if part != "first_rows"} | {"columns": columns}


def without_cells(report: dict[str, Any]) -> dict[str, Any]:
    """What was said about refused rows quotes them, and so is kept no longer than they are."""
    return without_examples(report) | {"problems": [], "differences": []}


def describe(load: Load) -> dict[str, Any]:
    kind, batch, findings, at = load.kind, load.batch, load.findings, load.delivery.taken_at
    is_bad = batch.typed.index.isin(findings.bad_lines)
    good, bad = batch.only(batch.typed.index[~is_bad]), batch.only(batch.typed.index[is_bad])
    outcomes, older = kind.outcomes(batch.typed, at), [f"{OLDER}."] * load.delivery.is_older
    own = outcomes[outcomes.index.isin(good.typed.index)]
    return {
        "tally": asdict(load.tally),
        "notes": [*older, *findings.notes],
        "is_older": load.delivery.is_older,
        "first_rows": _first_rows(load, good),
        "rate": f"{own.mean():.1%} of the {len(own):,} whose outcome it shows were {kind.outcome}." if own.size else "",
        "leaks": _leaks(load, good),
        "problems": [str(problem) for problem in islice(findings.problems(), PROBLEMS_SHOWN)],
        "differences": [*_outcome_gap(outcomes, bad, kind.outcome), *_attribute_gaps(good, bad)]
        if is_bad.any()
        else [],
    }


def refused_rows(table: Table, findings: Findings) -> Iterator[list[object]]:
    """As they were in the file, so that they can be mended and loaded, with the reason last."""
    yield [*table.names, "Line", "Reason"]
    problems = groupby(findings.problems(), key=lambda problem: problem.line)
    for lines in bulk.chunks(findings.bad_lines):
        for cells, (line, own) in zip(table.rows(lines, table.names).to_numpy(), problems, strict=False):
            yield [*cells, line, " ".join(f"{problem.column}: {problem.cause}" for problem in own)]


def _leaks(load: Load, good: Batch) -> dict[str, str]:
    said = selectors.attributes_known(load.kind.catalogue) | load.delivery.choices.known
    trusted = {plain_name(name) for name, known in said.items() if known == Attribute.Known.AT_THE_START}
    leaks = load.kind.leaks(good, load.delivery.taken_at)
    return {name: evidence for name, evidence in leaks.items() if plain_name(name) not in trusted}


def _first_rows(load: Load, good: Batch) -> dict[str, list[Any]]:
    """The kind's own columns as they were understood."""
    columns = [column for column in load.kind.columns if good.typed[column.name].notna().any()]
    rows = good.typed[[column.name for column in columns]].head(ROWS_SHOWN)
    return {
        "columns": [{"name": column.name, "is_time": column.type.is_time} for column in columns],
        "rows": rows.astype(object).where(rows.notna(), None).to_numpy().tolist(),
    }


def _outcome_gap(outcomes: pd.Series, bad: Batch, outcome: str) -> Iterator[str]:
    is_refused = outcomes.index.isin(bad.typed.index)
    refused, kept = outcomes[is_refused], outcomes[~is_refused]
    if refused.size and kept.size:
        share = f" They hold {refused.sum() / outcomes.sum():.0%} of all the {outcome} ones." if outcomes.sum() else ""
        yield (
            f"Of the {counted(len(refused), 'refused row')} with a known outcome, {refused.mean():.1%} were {outcome}, "
            f"against {kept.mean():.1%} of the rest.{share}"
        )


def _attribute_gaps(good: Batch, bad: Batch) -> list[str]:
    """The values that are far commoner among the refused rows."""
    if min(len(good.typed), len(bad.typed)) < LEAST_TO_COMPARE:
        return []
    kept, gaps = good.sample(ROWS_COMPARED).attributes, {}
    for name, refused in bad.sample(ROWS_COMPARED).attributes.items():
        for value, count in refused.value_counts().head(1).items():
            theirs, others = count / len(refused), (kept[name] == value).mean()
            gaps[f"{name} is {quoted(value)} in {theirs:.0%} of the refused rows, and {others:.0%} of the rest."] = (
                theirs - others
            )
    telling = sorted((words for words in gaps if gaps[words] >= TELLING_GAP), key=gaps.__getitem__, reverse=True)
    return telling[:MOST_DIFFERENCES] or ["No attribute sets the refused rows clearly apart from the rest."]
