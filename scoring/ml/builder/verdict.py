"""What a report's figures come to, in plain words."""

from typing import Any

from scoring.ml.builder.removal import Step
from scoring.ml.builder.variables.cells import listed

CHANCE, WEAK, USEFUL, SUSPECT = 0.5, 0.6, 0.7, 0.98
WORTH_SAYING = 0.02
"""A difference in AUC."""
FAR_AHEAD = 0.05
FEW_ROWS = 50
OFF_BY_TIMES = 1.3
OFF_BY_ERRORS = 3

Report = dict[str, Any]


def verdict_on(report: Report) -> dict[str, Any]:
    grade, headline = _grade(report)
    return {"grade": grade, "headline": headline, "reasons": _reasons(report), "warnings": _warnings(report)}


def _grade(report: Report) -> tuple[str, str]:
    test, trees = report["test"], report["boosted"]
    if test["auc"] >= SUSPECT:
        return "suspect", "Almost too good: it is useful only if every column is known before the outcome."
    if test["auc"] >= USEFUL and test["auc_low"] > CHANCE:
        return "useful", "Useful: this question is worth solving."
    if trees and trees["auc"] >= max(USEFUL, test["auc"] + FAR_AHEAD) and trees["auc_low"] > max(test["auc"], CHANCE):
        return "needs trees", "Worth solving, but not with a straight-line model."
    if test["auc_low"] <= CHANCE and (test["auc"] >= WEAK or test["auc_high"] >= USEFUL):
        return "unproven", "Unproven: there are too few rows to tell this model from guessing."
    if test["auc"] >= WEAK:
        return "weak", "Weak: it beats guessing, but not by much."
    return "not useful", "Not useful: it does little or no better than guessing."


def _reasons(report: Report) -> list[str]:
    test, trees = report["test"], report["boosted"]
    if report["kept"]:
        reasons = [
            f"On {test['rows']:,} rows that it had not seen, its AUC is {test['auc']:.2f} "
            f"({test['auc_low']:.2f} to {test['auc_high']:.2f}). Guessing scores 0.50, and a perfect model 1.",
            f"In the tenth that it scored highest, {_share(test['top_precision'])} had "
            f"{report['outcome']['column']} “{report['outcome']['positive']}”, against {_share(test['rate'])} of all.",
        ]
    else:
        reasons = ["No variable was left, so the model gives every row the same probability."]
    if trees:
        if trees["auc"] < max(test["auc"], CHANCE) + WORTH_SAYING:
            left = "so a more flexible model would add little"
        elif trees["auc_low"] > max(test["auc"], CHANCE):
            left = "so a straight-line model leaves something behind"
        else:
            left = "though on so few rows their lead could be chance"
        reasons.append(f"Boosted trees reach an AUC of {trees['auc']:.2f} on the same columns, {left}.")
    return reasons


def _warnings(report: Report) -> list[str]:
    train, test, warnings = report["train"], report["test"], []
    if leaks := [own["name"] for own in report["removed"] if own["step"] == Step.LEAK]:
        warnings.append(f"Left out for giving the outcome away, as a leak does: {listed(leaks)}.")
    if report["strong"]:
        warnings.append(f"Kept, though strong enough alone to be a leak: {listed(report['strong'])}.")
    if separated := [own["name"] for own in report["variables"] if own["separated"]]:
        warnings.append(
            f"Separation: with {listed(separated)}, the outcome of some training rows is certain, so an ordinary fit "
            "does not converge. A penalty holds those coefficients back, and their intervals and p-values are rough."
        )
    if train["auc"] > max(test["auc"] + FAR_AHEAD, test["auc_high"]):
        cause = "or things have changed since" if report["split"]["by"] else "so go by the test"
        warnings.append(f"It did better on the training rows (AUC {train['auc']:.2f}). It has learnt noise, {cause}.")
    predicted, actual = test["mean_probability"], test["rate"]
    is_sure = abs(predicted - actual) > OFF_BY_ERRORS * (actual * (1 - actual) / test["rows"]) ** 0.5
    if is_sure and max(predicted, actual) > OFF_BY_TIMES * min(predicted, actual):
        warnings.append(
            f"Its probabilities are off: on the test rows it expected {_share(predicted)} to be yes, "
            f"and {_share(actual)} were."
        )
    if (rarer := min(test["positives"], test["rows"] - test["positives"])) < FEW_ROWS:
        warnings.append(f"The test has only {rarer} rows of the rarer outcome, so every figure is rough.")
    return warnings


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 1 / 10 else f"{100 * share:.2g}%"
