"""What a report's figures come to, in plain words."""

from collections.abc import Iterator

from scoring.ml.attributes.strength import GUESSING
from scoring.ml.builder.figures import BoostedFigures, BuildFigures, BuildVerdict, PartFigures
from scoring.ml.builder.removal import Step
from scoring.ml.builder.variables.cells import listed

WEAK = 0.6
USEFUL = 0.7
SUSPECT = 0.98
WORTH_SAYING = 0.02
"""A difference in AUC."""
FAR_AHEAD = 0.05
FEW_ROWS = 50
OFF_BY_TIMES = 1.3
OFF_BY_ERRORS = 3
SMALL_SHARE = 0.1

HEADLINES = {
    "suspect": "Almost too good: check that every column is known before the outcome.",
    "useful": "Useful: your table can predict this.",
    "needs trees": "Worth solving, but it needs a more flexible model than this one.",
    "unproven": "Unproven: there are too few rows to tell if this model beats guessing.",
    "weak": "Weak: it beats guessing, but not by much.",
    "not useful": "Not useful: it does little or no better than guessing.",
}


def verdict_on(figures: BuildFigures) -> BuildVerdict:
    grade = _grade(figures["test"], figures["boosted"])
    return {
        "grade": grade,
        "headline": HEADLINES[grade],
        "reasons": list(_reasons(figures)),
        "warnings": [*_warnings_on_columns(figures), *_warnings_on_the_test(figures)],
    }


def _grade(test: PartFigures, trees: BoostedFigures | None) -> str:
    auc = test["auc"]
    beats_guessing = test["auc_low"] > GUESSING
    if auc >= SUSPECT:
        return "suspect"
    if auc >= USEFUL and beats_guessing:
        return "useful"
    if trees and trees["auc"] >= max(USEFUL, auc + FAR_AHEAD) and _surely_beat(trees, test):
        return "needs trees"
    if not beats_guessing and (auc >= WEAK or test["auc_high"] >= USEFUL):
        return "unproven"
    if auc >= WEAK:
        return "weak"
    return "not useful"


def _surely_beat(trees: BoostedFigures, test: PartFigures) -> bool:
    return trees["auc_low"] > max(test["auc"], GUESSING)


def _reasons(figures: BuildFigures) -> Iterator[str]:
    test = figures["test"]
    outcome = figures["outcome"]
    if figures["kept"]:
        yield (
            f"Of the tenth of rows that it scored highest, {_share(test['top_precision'])} had "
            f"{outcome['column']} “{outcome['positive']}”, against {_share(test['rate'])} of all. "
            f"That was on {test['rows']:,} rows that it had not seen."
        )
        yield (
            f"Given one yes and one no, it scores the yes higher {test['auc']:.0%} of the time, "
            f"where guessing gets 50%. That is an AUC of {test['auc']:.2f} "
            f"(likely {test['auc_low']:.2f} to {test['auc_high']:.2f})."
        )
    else:
        yield "No column was any help, so the model gives every row the same chance."

    trees = figures["boosted"]
    if trees is None:
        return
    if trees["auc"] < max(test["auc"], GUESSING) + WORTH_SAYING:
        meaning = "so it would add little"
    elif _surely_beat(trees, test):
        meaning = "so this model misses part of the pattern"
    else:
        meaning = "but on so few rows the difference is too small to be sure of"
    yield f"A more flexible model (boosted trees) gets an AUC of {trees['auc']:.2f}, {meaning}."


def _warnings_on_columns(figures: BuildFigures) -> Iterator[str]:
    leaks = [removal["name"] for removal in figures["removed"] if removal["step"] == Step.LEAK]
    if leaks:
        yield f"Left out for giving the answer away: {listed(leaks)}."
    if figures["strong"]:
        yield f"Kept, but suspiciously good at predicting alone: {listed(figures['strong'])}."
    separated = [variable["name"] for variable in figures["variables"] if variable["separated"]]
    if separated:
        yield (
            f"With {listed(separated)}, some training rows always turn out the same way "
            "(statisticians say separation). Those effects were held back to keep them finite, "
            "so their figures are rough."
        )


def _warnings_on_the_test(figures: BuildFigures) -> Iterator[str]:
    test = figures["test"]
    training_auc = figures["train"]["auc"]
    if training_auc > max(test["auc"] + FAR_AHEAD, test["auc_high"]):
        cause = "so go by the test"
        if figures["split"]["by"]:
            cause = "or things have changed since"
        yield (
            f"It did better on the rows that it learned from (AUC {training_auc:.2f}). "
            f"Some of what it learned was coincidence, {cause}."
        )

    predicted = test["mean_probability"]
    actual = test["rate"]
    error = (actual * (1 - actual) / test["rows"]) ** 0.5
    is_sure = abs(predicted - actual) > OFF_BY_ERRORS * error
    if is_sure and max(predicted, actual) > OFF_BY_TIMES * min(predicted, actual):
        yield (
            f"Its percentages are off: on the test rows it expected {_share(predicted)} "
            f"to be yes, and {_share(actual)} were."
        )

    rarer = min(test["positives"], test["rows"] - test["positives"])
    if rarer < FEW_ROWS:
        yield f"The test has only {rarer} rows of the rarer outcome, so every figure is rough."


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= SMALL_SHARE else f"{100 * share:.2g}%"
