"""A stored report, as the page, the terminal and a spreadsheet show it."""

from collections.abc import Iterator
from math import log
from typing import Any

from scoring.builder.models import Build
from scoring.ml.builder import removal
from scoring.ml.builder.removal import Step
from scoring.ml.builder.report import QUESTION
from scoring.registry import charts

Report = dict[str, Any]

LISTS = {
    "variables": [
        *("name", "column", "coefficient", "standard_error", "p", "vif"),
        *("per", "odds_ratio", "odds_low", "odds_high", "separated"),
    ],
    "removed": removal.COLUMNS,
}
STEPS = {
    Step.IGNORED: "Left out",
    Step.DATE: "Dates",
    Step.CONSTANT: "Constants",
    Step.ID: "Ids",
    Step.LEAK: "Leaks",
    Step.TOO_MANY: "Too many",
    Step.COLLINEAR: "Collinearity",
    Step.INSIGNIFICANT: "Significance",
}
WAYS_BACK = {Step.ID: "It is no id", Step.LEAK: "It is known before the outcome"}
FIGURES = {
    "rate": ("Share that are yes", ""),
    "mean_probability": ("Mean probability", "If the probabilities are true, this is near the share above."),
    "recall": ("Recall", "Of those that are yes, the share that it says yes to."),
    "precision": ("Precision", "Of those that it says yes to, the share that are."),
    "specificity": ("Specificity", "Of those that are no, the share that it says no to."),
    "accuracy": ("Accuracy", "The share that it gets right."),
}
COUNTS = {"tp": "Yes, found", "fn": "Yes, missed", "fp": "No, called yes", "tn": "No, called no"}
PARTS = {"train": "Training", "test": "Test"}
LEAST_P_SHOWN = 0.001
WIDEST_RATIO = 50
PLAIN_RATIOS = (99.5, 1e6)


def for_page(build: Build) -> dict[str, Any]:
    report: Report = build.report or {}
    train, test = report["train"], report["test"]
    roc = charts.lines(
        "ROC curve",
        ("Of the no rows, called yes", "percent"),
        ("Of the yes rows, found", "percent"),
        {"Test": test["roc"], "Training": train["roc"]},
        ("Chance", [(0, 0), (1, 1)]),
    )
    return {
        "figures": [(*words, train[name], test[name]) for name, words in FIGURES.items()],
        "parts": [(title, report[part]["confusion"]) for part, title in PARTS.items()],
        "roc": roc | {"chosen": [1 - train["specificity"], train["recall"]]},
        "lift": charts.lift("Lift", {"Test": test["cuts"], "Training": train["cuts"]}),
        "columns": _by_column(report),
        "removed": [
            own | {"title": STEPS[own["step"]], "way_back": WAYS_BACK.get(own["step"])} for own in report["removed"]
        ],
        "is_favourable": report["verdict"]["grade"] in ("useful", "weak", "needs trees"),
        "change": _change(build),
    }


def rows_of(build: Build, name: str) -> list[list[Any]]:
    return [LISTS[name], *([own[key] for key in LISTS[name]] for own in (build.report or {})[name])]


def as_json(build: Build) -> Report:
    return {"id": build.pk, **(build.report or {}), "questions": build.open_questions, "formula": build.formula}


def as_lines(build: Build) -> Iterator[str]:
    """The verdict comes first."""
    report: Report = build.report or {}
    verdict, train, test = report["verdict"], report["train"], report["test"]
    yield verdict["headline"]
    yield from [*verdict["reasons"], *verdict["warnings"]]
    for own in build.open_questions:
        yield f"{own['column']} carries {own['share']:.0%} of the model. {QUESTION} If not, --ignore it."
    yield f"\nIt predicts whether {report['outcome']['column']} is {report['outcome']['positive']}."
    yield f"{report['split']['words']} It says yes at a probability of {report['threshold']:.3g} or more."
    yield from report["notes"]
    compared = [
        ["", *PARTS.values()],
        ["Rows", f"{train['rows']:,}", f"{test['rows']:,}"],
        ["AUC", f"{train['auc']:.3f}", f"{test['auc']:.3f}"],
        *([title, f"{train[name]:.1%}", f"{test[name]:.1%}"] for name, (title, _) in FIGURES.items()),
        *([title, f"{train['confusion'][name]:,}", f"{test['confusion'][name]:,}"] for name, title in COUNTS.items()),
    ]
    yield from _aligned(compared)
    if variables := [own for column in _by_column(report) for own in column["variables"]]:
        kept = [[f"{own['name']} {own['step']}", own["ratio"], own["interval"], own["p_words"]] for own in variables]
        yield from _aligned([["Kept", "Odds ratio", "95% interval", "p"], *kept])
    if report["removed"]:
        yield "\nRemoved, in order"
        yield from (f"{own['name']} [{own['step']}]: {own['reason']}" for own in report["removed"])


def _by_column(report: Report) -> list[dict[str, Any]]:
    """The column that carries most comes first."""
    logs = [abs(log(own[end])) for own in report["variables"] for end in ("odds_low", "odds_high")]
    reach = min(max(logs, default=1), log(WIDEST_RATIO))
    prepared = {own["column"]: own["words"] for own in report["prepared"]}

    def place(ratio: float) -> str:
        return f"{50 + 47 * max(min(log(ratio) / reach, 1), -1):.1f}%"

    def shown(own: dict[str, Any]) -> dict[str, Any]:
        return own | {
            "step": f"for each {own['per']:,.10g} more" if own["per"] else "",
            "ratio": f"×{_ratio(own['odds_ratio'])}",
            "interval": f"{_ratio(own['odds_low'])} to {_ratio(own['odds_high'])}",
            "p_words": f"{own['p']:.3f}" if own["p"] >= LEAST_P_SHOWN else f"<{LEAST_P_SHOWN}",
            "places": [place(own[key]) for key in ("odds_low", "odds_ratio", "odds_high")],
        }

    return [
        share
        | {
            "prepared": prepared.get(share["column"], ""),
            "variables": [shown(own) for own in report["variables"] if own["column"] == share["column"]],
        }
        for share in report["shares"]
    ]


def _ratio(ratio: float) -> str:
    return f"{ratio:,.0f}" if PLAIN_RATIOS[0] <= ratio < PLAIN_RATIOS[1] else f"{ratio:#.3g}"


def _change(build: Build) -> dict[str, Any] | None:
    """How a rebuild stands to the model that it came from, if the two predict the same thing."""
    parent, report = build.parent, build.report or {}
    if not (parent and parent.report and parent.report["outcome"] == report["outcome"]):
        return None
    without = [name for name in build.options["ignore"] if name not in parent.options["ignore"]]
    return {"parent": parent, "auc": parent.report["test"]["auc"], "without": without}


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for first, *others in rows:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
