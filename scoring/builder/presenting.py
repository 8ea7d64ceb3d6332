"""A stored report, as the page, the terminal and a spreadsheet show it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log
from typing import Any, cast

from core.words import percentage
from scoring.builder.models import Build
from scoring.ml.builder import removal
from scoring.ml.builder.figures import BuildReport, PartFigures, VariableFigures
from scoring.ml.builder.removal import Step
from scoring.ml.builder.report import QUESTION
from scoring.registry import charts

LISTS = {"variables": list(VariableFigures.__annotations__), "removed": removal.COLUMNS}
STEPS = {
    Step.IGNORED: "You left these out",
    Step.DATE: "Dates",
    Step.CONTACT: "Contact details",
    Step.CONSTANT: "Always the same",
    Step.ID: "Ids and free text",
    Step.LEAK: "These give the answer away",
    Step.TOO_MANY: "Too many for so few rows",
    Step.COLLINEAR: "These repeat another column",
    Step.INSIGNIFICANT: "No clear effect",
}
WAYS_BACK = {
    Step.CONTACT: "The model may use it",
    Step.ID: "It is not an id",
    Step.LEAK: "It is known before the outcome",
}
FIGURES = {
    "rate": ("Share that are yes", ""),
    "mean_probability": (
        "Mean probability",
        "If the probabilities are true, this is near the share above.",
    ),
    "recall": ("Recall", "Of those that are yes, the share that it says yes to."),
    "precision": ("Precision", "Of those that it says yes to, the share that are."),
    "specificity": ("Specificity", "Of those that are no, the share that it says no to."),
    "accuracy": ("Accuracy", "The share that it gets right."),
}
COUNTS = {"tp": "Yes, found", "fn": "Yes, missed", "fp": "No, called yes", "tn": "No, called no"}
FAVOURABLE = ("useful", "weak", "needs trees")
LEAST_P_SHOWN = 0.001
WIDEST_RATIO = 50
TIMES_FROM = 2
PLAIN_RATIOS = (99.5, 1e6)


@dataclass(frozen=True)
class ShownVariable:
    figures: VariableFigures
    reach: float
    """The log of the odds ratio at the edge of the chart."""

    @property
    def name(self) -> str:
        return self.figures["name"]

    @property
    def step(self) -> str:
        per = self.figures["per"]
        return f"for each {per:,.10g} more" if per else ""

    @property
    def ratio(self) -> str:
        return f"×{_ratio(self.figures['odds_ratio'])}"

    @property
    def raises(self) -> bool:
        return self.figures["odds_ratio"] > 1

    @property
    def in_words(self) -> str:
        """Such as "Each 10 more: 38% higher odds". Its column is named beside it."""
        per = self.figures["per"]
        case = self.name.removeprefix(self.figures["column"]).removeprefix(" = ")
        if per:
            case = f"Each {per:,.10g} more"
        elif case.startswith(" is "):
            case = f"If it{case}"
        return f"{case}: {_change_in_odds(self.figures['odds_ratio'])}"

    @property
    def interval(self) -> str:
        return f"{_ratio(self.figures['odds_low'])} to {_ratio(self.figures['odds_high'])}"

    @property
    def p_words(self) -> str:
        p = self.figures["p"]
        return f"{p:.3f}" if p >= LEAST_P_SHOWN else f"<{LEAST_P_SHOWN}"

    @property
    def places(self) -> list[str]:
        """Across the chart: the interval's start, the odds ratio, and the interval's end."""
        ratios = (self.figures["odds_low"], self.figures["odds_ratio"], self.figures["odds_high"])
        return [self._place(ratio) for ratio in ratios]

    def _place(self, ratio: float) -> str:
        from_the_middle = max(min(log(ratio) / self.reach, 1), -1)
        return f"{50 + 47 * from_the_middle:.1f}%"


@dataclass(frozen=True)
class ShownColumn:
    column: str
    share: float
    prepared: str
    variables: list[ShownVariable]


def for_page(build: Build) -> dict[str, object]:
    report = _report_of(build)
    train = report["train"]
    test = report["test"]
    roc = charts.lines(
        "ROC curve",
        ("False alarms, of the no rows", "percent"),
        ("Found, of the yes rows", "percent"),
        {"Test": test["roc"], "Training": train["roc"]},
        ("Guessing", [(0, 0), (1, 1)]),
    )
    removed = []
    for record in report["removed"]:
        step = Step(record["step"])
        removed.append({**record, "title": STEPS[step], "way_back": WAYS_BACK.get(step)})
    return {
        "figures": list(_side_by_side(train, test)),
        "parts": [("Training", train["confusion"]), ("Test", test["confusion"])],
        "roc": roc | {"chosen": [1 - train["specificity"], train["recall"]]},
        "lift": charts.lift("What you find by working down the list", {"Model": test["cuts"]}),
        "columns": _by_column(report),
        "removed": removed,
        "is_favourable": report["verdict"]["grade"] in FAVOURABLE,
        "change": _change(build),
    }


def rows_of(build: Build, name: str) -> list[list[object]]:
    """One of the `LISTS`, under its header."""
    header = LISTS[name]
    rows: list[list[object]] = [list(header)]
    for record in (build.report or {})[name]:
        rows.append([record[key] for key in header])
    return rows


def as_json(build: Build) -> dict[str, Any]:
    return {
        "id": build.pk,
        **(build.report or {}),
        "questions": build.open_questions,
        "formula": build.formula,
    }


def as_lines(build: Build) -> Iterator[str]:
    """The verdict comes first."""
    report = _report_of(build)
    yield report["verdict"]["headline"]
    yield from report["verdict"]["reasons"]
    yield from report["verdict"]["warnings"]
    for question in build.open_questions:
        yield (
            f"{question['share']:.0%} of this model rests on {question['column']}. "
            f"{QUESTION} If not, --ignore it."
        )
    outcome = report["outcome"]
    yield f"\nIt predicts whether {outcome['column']} is {outcome['positive']}."
    yield (
        f"{report['split']['words']} It says yes at a probability of {report['threshold']:.3g} or "
        "more."
    )
    yield from report["notes"]
    yield from _aligned(list(_comparison(report["train"], report["test"])))
    if report["variables"]:
        yield from _aligned(list(_kept(report)))
    if report["removed"]:
        yield "\nLeft out, in order"
    for record in report["removed"]:
        yield f"{record['name']} [{record['step']}]: {record['reason']}"


def _report_of(build: Build) -> BuildReport:
    return cast(BuildReport, build.report)


def _side_by_side(
    train: PartFigures,
    test: PartFigures,
) -> Iterator[tuple[str, str, object, object]]:
    for name, (title, explanation) in FIGURES.items():
        yield title, explanation, train.get(name), test.get(name)


def _comparison(train: PartFigures, test: PartFigures) -> Iterator[list[str]]:
    yield ["", "Training", "Test"]
    yield ["Rows", f"{train['rows']:,}", f"{test['rows']:,}"]
    yield ["AUC", f"{train['auc']:.3f}", f"{test['auc']:.3f}"]
    for title, _, in_training, in_test in _side_by_side(train, test):
        yield [title, f"{in_training:.1%}", f"{in_test:.1%}"]
    for name, title in COUNTS.items():
        yield [title, f"{train['confusion'].get(name):,}", f"{test['confusion'].get(name):,}"]


def _kept(report: BuildReport) -> Iterator[list[str]]:
    yield ["Kept", "Odds ratio", "95% interval", "p"]
    for column in _by_column(report):
        for shown in column.variables:
            yield [f"{shown.name} {shown.step}", shown.ratio, shown.interval, shown.p_words]


def _by_column(report: BuildReport) -> list[ShownColumn]:
    """The column that carries most comes first."""
    variables = report["variables"]
    ends = [max(-log(figures["odds_low"]), log(figures["odds_high"])) for figures in variables]
    reach = min(max(ends, default=1), log(WIDEST_RATIO))
    prepared = {note["column"]: note["words"] for note in report["prepared"]}
    columns = []
    for share in report["shares"]:
        name = share["column"]
        shown = [
            ShownVariable(figures, reach) for figures in variables if figures["column"] == name
        ]
        columns.append(ShownColumn(name, share["share"], prepared.get(name, ""), shown))
    return columns


def _ratio(ratio: float) -> str:
    least, most = PLAIN_RATIOS
    return f"{ratio:,.0f}" if least <= ratio < most else f"{ratio:#.3g}"


def _change_in_odds(ratio: float) -> str:
    if ratio > WIDEST_RATIO:
        return f"over {WIDEST_RATIO} times the odds"
    if ratio >= TIMES_FROM:
        return f"{ratio:.2g} times the odds"
    if ratio > 1:
        return f"{percentage(ratio - 1)} higher odds"
    return f"{percentage(1 - ratio)} lower odds"


def _change(build: Build) -> dict[str, object] | None:
    """How a rebuild stands to the model that it came from, if the two predict the same thing."""
    parent = build.parent
    if parent is None or not parent.report:
        return None
    if parent.report["outcome"] != _report_of(build)["outcome"]:
        return None
    without = [name for name in build.options["ignore"] if name not in parent.options["ignore"]]
    return {"parent": parent, "auc": parent.report["test"]["auc"], "without": without}


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for title, *figures in rows:
        yield "  ".join([title.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
