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
    "suspect": "Almost too good: it is useful only if every column is known before the outcome.",
    "useful": "Useful: this question is worth solving.",
    "needs trees": "Worth solving, but not with a straight-line model.",
    "unproven": "Unproven: there are too few rows to tell this model from guessing.",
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
            f"On {test['rows']:,} rows that it had not seen, its AUC is {test['auc']:.2f} "
            f"({test['auc_low']:.2f} to {test['auc_high']:.2f}). "
            "Guessing scores 0.50, and a perfect model 1."
        )
        yield (
            f"In the tenth that it scored highest, {_share(test['top_precision'])} had "
            f"{outcome['column']} “{outcome['positive']}”, against {_share(test['rate'])} of all."
        )
    else:
        yield "No variable was left, so the model gives every row the same probability."

    trees = figures["boosted"]
    if trees is None:
        return
    if trees["auc"] < max(test["auc"], GUESSING) + WORTH_SAYING:
        meaning = "so a more flexible model would add little"
    elif _surely_beat(trees, test):
        meaning = "so a straight-line model leaves something behind"
    else:
        meaning = "though on so few rows their lead could be chance"
    yield f"Boosted trees reach an AUC of {trees['auc']:.2f} on the same columns, {meaning}."


def _warnings_on_columns(figures: BuildFigures) -> Iterator[str]:
    leaks = [removal["name"] for removal in figures["removed"] if removal["step"] == Step.LEAK]
    if leaks:
        yield f"Left out for giving the outcome away, as a leak does: {listed(leaks)}."
    if figures["strong"]:
        yield f"Kept, though strong enough alone to be a leak: {listed(figures['strong'])}."
    separated = [variable["name"] for variable in figures["variables"] if variable["separated"]]
    if separated:
        yield (
            f"Separation: with {listed(separated)}, the outcome of some training rows is certain, "
            "so an ordinary fit does not converge. A penalty holds those coefficients back, "
            "and their intervals and p-values are rough."
        )


def _warnings_on_the_test(figures: BuildFigures) -> Iterator[str]:
    test = figures["test"]
    training_auc = figures["train"]["auc"]
    if training_auc > max(test["auc"] + FAR_AHEAD, test["auc_high"]):
        cause = "or things have changed since" if figures["split"]["by"] else "so go by the test"
        yield (
            f"It did better on the training rows (AUC {training_auc:.2f}). "
            f"It has learnt noise, {cause}."
        )

    predicted = test["mean_probability"]
    actual = test["rate"]
    error = (actual * (1 - actual) / test["rows"]) ** 0.5
    is_sure = abs(predicted - actual) > OFF_BY_ERRORS * error
    if is_sure and max(predicted, actual) > OFF_BY_TIMES * min(predicted, actual):
        yield (
            f"Its probabilities are off: on the test rows it expected {_share(predicted)} "
            f"to be yes, and {_share(actual)} were."
        )

    rarer = min(test["positives"], test["rows"] - test["positives"])
    if rarer < FEW_ROWS:
        yield f"The test has only {rarer} rows of the rarer outcome, so every figure is rough."


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= SMALL_SHARE else f"{100 * share:.2g}%"
