"""The shape of a build's report, which is stored as JSON."""

from typing import TypedDict

from scoring.ml.judging.lift import LiftPoint


class Confusion(TypedDict):
    tp: int
    fp: int
    fn: int
    tn: int


class PartFigures(TypedDict):
    """Of the training rows, or of the test rows."""

    rows: int
    positives: int
    rate: float
    mean_probability: float
    auc: float
    auc_low: float
    auc_high: float
    confusion: Confusion
    accuracy: float
    recall: float
    specificity: float
    precision: float
    top_precision: float
    cuts: list[LiftPoint]
    roc: list[list[float]]


class BoostedFigures(TypedDict):
    auc: float
    auc_low: float


class VariableFigures(TypedDict):
    name: str
    column: str
    coefficient: float
    standard_error: float
    p: float
    vif: float
    per: float | None
    """For a number, the step that the odds ratio is for."""
    odds_ratio: float
    odds_low: float
    odds_high: float
    separated: bool


class RemovalRecord(TypedDict):
    name: str
    step: str
    reason: str
    figure: float | None
    can_be_kept: bool


class ColumnShare(TypedDict):
    column: str
    share: float


class ColumnQuestion(ColumnShare):
    question: str


class ColumnNote(TypedDict):
    column: str
    words: str


class TargetRecord(TypedDict):
    column: str
    positive: str
    negative: str


class SplitRecord(TypedDict):
    by: str | None
    words: str


class BuildFigures(TypedDict):
    outcome: TargetRecord
    split: SplitRecord
    questions: list[ColumnQuestion]
    strong: list[str]
    kept: list[str]
    removed: list[RemovalRecord]
    intercept: float
    variables: list[VariableFigures]
    shares: list[ColumnShare]
    threshold: float
    train: PartFigures
    test: PartFigures
    prepared: list[ColumnNote]
    notes: list[str]
    boosted: BoostedFigures | None


class BuildVerdict(TypedDict):
    grade: str
    headline: str
    reasons: list[str]
    warnings: list[str]


class BuildReport(BuildFigures):
    verdict: BuildVerdict
