"""A file in, a model and its report out."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from math import isinf
from pathlib import Path
from typing import Any

import pandas as pd

from background.catalogue import Progress
from core.arrays import Integers
from core.refusal import Refusal
from core.words import counted, quoted
from intake.parsing.findings import Findings
from scoring.builder.columns import Columns
from scoring.ml.builder import build_model, collinearity, selection
from scoring.ml.builder.variables import cells

MOST_BROKEN = 0.01
READING = 0.6
"""About how much of a build's time goes on the file."""


@dataclass(frozen=True)
class Options:
    """The arguments of `build_model`."""

    target: str
    positive: str | None = None
    date: str | None = None
    ignore: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    max_vif: float = collinearity.MAX_VIF
    max_p: float = selection.MAX_P

    def check(self) -> None:
        if isinf(self.max_vif):
            raise Refusal("The limit on VIF must be a finite number, such as 1000.")
        collinearity.check_limit(self.max_vif)
        selection.check_limit(self.max_p)

    def among(self, names: list[str]) -> "Options":
        """With each column spelt as the file spells it."""
        named = partial(cells.column_named, names=names)
        ignore, keep = list(map(named, self.ignore)), list(map(named, self.keep))
        return replace(self, target=named(self.target), date=self.date and named(self.date), ignore=ignore, keep=keep)


@dataclass(frozen=True)
class Result:
    build: dict[str, Any]
    """The fields of a Build."""
    upload: dict[str, Any]
    """Those of its Upload."""


def describe(path: Path, reading: Mapping[str, Any], progress: Progress) -> dict[str, Any]:
    return _described(Columns.of_file(path, reading, [], cells.BLANK_WORDS, progress))


def build(path: Path, reading: Mapping[str, Any], options: Options, progress: Progress) -> Result:
    options.check()
    columns = Columns.of_file(path, reading, [options.target], cells.blank_words(options.missing), progress)
    described, options = _described(columns), options.among(columns.table.names)
    table, notes = _frame(columns, options, progress), columns.findings.notes
    # The file's text takes as much memory as the fitting will.
    del columns
    built = build_model(
        table, **asdict(options), progress=lambda message, share: progress(message, READING + (1 - READING) * share)
    )
    report = built.report | {"notes": [*notes, *built.report["notes"]]}
    return Result({"options": asdict(options), "formula": built.model.to_json(), "report": report}, described)


def _described(columns: Columns) -> dict[str, Any]:
    if not (rows := len(columns.table.lines)):
        raise Refusal("The file has a header and no rows.")
    if len(columns.table.names) == 1:
        raise Refusal("The file has only one column. It needs the outcome, and something to predict that from.")
    return {"rows": rows, "columns": [columns.describe(name) for name in columns.table.names]}


def _frame(columns: Columns, options: Options, progress: Progress) -> pd.DataFrame:
    columns.table = columns.table.without(_broken_lines(columns.findings, len(columns.table.lines)))
    names, read = columns.table.names, {}
    for done, name in enumerate(names):
        progress("Reading the columns", READING * (1 + done / len(names)) / 2)
        if name == options.target:
            read[name] = columns.words(name)
        elif name == options.date:
            read[name] = columns.dates(name)
        else:
            read[name] = pd.Series(False, columns.table.lines) if name in options.ignore else columns.as_it_looks(name)
    for name, unread in columns.unread.items():
        if len(unread):
            note = f"In {name}, what is not a number counts as blank, such as {quoted(unread.iloc[0])}"
            columns.findings.note_rows(unread.index.to_numpy(), note)
    return pd.DataFrame(read, copy=False)


def _broken_lines(findings: Findings, rows: int) -> Integers:
    """A few can be spared. Many mean that the file is not what it seems."""
    lines, first = findings.bad_lines, next(findings.problems(), None)
    if len(lines) > max(MOST_BROKEN * rows, 1):
        raise Refusal(f"{first} {counted(len(lines), 'row')} are broken, which is too many to leave out.")
    findings.note_rows(lines, "A row whose cells don't line up with the header was left out")
    return lines
