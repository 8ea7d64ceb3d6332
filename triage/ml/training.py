"""Learning from verdicts: a scale for the scanner's score, a model of the readings, or both."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from core.refusal import Refusal
from scoring.ml.attributes.contact_details import contact_details
from scoring.ml.attributes.strength import rarer_count
from scoring.ml.fitting.candidate import Candidate, Json
from scoring.ml.fitting.threads import one_thread
from scoring.ml.judging.held_out import HeldOutAuc, held_out_figures, lead_over_guessing
from scoring.ml.judging.metrics import loss
from triage.ml.calibration import Curve
from triage.ml.fitting import FittedReadings, fit_readings
from triage.ml.history import History
from triage.ml.leaks import leaks_in
from triage.ml.model import QualityModel, Scanner, believable, cells_of
from triage.ml.readings import choose
from triage.ml.sampling import folds_of

LEAST_OF_EACH_OUTCOME = 20
RECENT_ITEMS = 1000
UNSCANNED_SHARE = 0.25
"""Below this, an item with no score is a failed scan, and not from a line that has no scanner."""


@one_thread()
def train(
    history: History,
    said: Mapping[str, str],
    kept_out: Mapping[str, str],
    zone: str,
    progress: Callable[[str], None],
) -> Candidate:
    """`said` holds what admins have said about when attributes are known."""
    verdicts = history.verdicts
    _require_enough(verdicts)
    scanned = verdicts.dropna(subset="score")
    scanner = _calibrate(scanned) if _is_enough(scanned) else None

    leaks: dict[str, str] = {}
    left_out: dict[str, str] = {}
    fitted = None
    if scanner is None or _has_an_unscanned_line(history):
        still_open = history.latest[~history.latest["has_outcome"]]
        everything = pd.concat([verdicts, still_open], ignore_index=True)
        cells = cells_of(everything)
        kept_out = {**contact_details(cells, said), **kept_out}
        readable = cells.drop(columns=list(kept_out), errors="ignore")
        leaks = leaks_in(everything, readable, said, zone)
        described = verdicts[verdicts["attributes"].map(bool)]
        readings, useless = choose(described, [*kept_out, *leaks])
        left_out = kept_out | useless
        if readings.names and _is_enough(described):
            fitted = fit_readings(described, readings, progress)
    if scanner is None and fitted is None:
        reasons = "".join(f" {name}: {why}" for name, why in (leaks | left_out).items())
        raise Refusal(
            (
                "Too few items with a verdict have a scanner score, "
                f"or an attribute to learn from.{reasons}"
            ),
        )

    chance, rule, lead = _held_out(scanned, scanner, fitted)
    judged = verdicts.loc[chance.index]
    is_bad = judged["is_bad"].to_numpy()
    weight = judged["weight"].to_numpy()
    figures = {
        "leaks": leaks,
        "left_out": left_out,
        "kept_out": list(kept_out),
        "used": [],
        "scanned": len(scanned) if scanner else 0,
        **(dict(fitted.figures) if fitted else {}),
        "question": [scanner is not None, fitted is not None],
        "rows": len(judged),
        "audits": int((weight > 1).sum()),
        **held_out_figures(
            is_bad,
            1 - chance.to_numpy(),
            obvious_rule=rule[chance.index].to_numpy(),
            usual_rate=np.average(is_bad, weights=weight),
            lead=lead,
            weight=weight,
        ),
    }

    def contest(rival: Json, rival_until: float) -> tuple[float, float]:
        """Each model scores every verdict as if it had not seen it."""
        theirs = QualityModel.from_json(rival).score(judged, unseen=True)["chance"].to_numpy()
        theirs = np.where(np.isnan(theirs), np.average(~is_bad, weights=weight), theirs)
        return loss(~is_bad, chance.to_numpy(), weight), loss(~is_bad, theirs, weight)

    model = QualityModel(scanner, fitted.model if fitted else None)
    return Candidate(model.to_json(), history.until, figures, contest)


def _held_out(
    scanned: pd.DataFrame,
    scanner: Scanner | None,
    fitted: FittedReadings | None,
) -> tuple[pd.Series, pd.Series, float]:
    """Each verdict's chance, its risk by the obvious rule, and the better lead over guessing."""
    chance = fitted.chance if fitted else pd.Series(dtype=float)
    rule = fitted.one_reading if fitted else pd.Series(dtype=float)
    lead = fitted.lead_over_guessing if fitted else -np.inf
    if scanner is None:
        return chance, rule, lead
    ranking = HeldOutAuc.of(
        scanned["is_bad"].to_numpy(),
        -scanned["score"].to_numpy(),
        scanned["weight"].to_numpy(),
    )
    chance = scanner.score(scanned)["chance"].combine_first(chance)
    # The two scales have nothing in common but their order.
    rule = scanned["score"].rank(ascending=False, pct=True).combine_first(rule.rank(pct=True))
    return chance, rule, max(lead, lead_over_guessing(ranking))


def _is_enough(verdicts: pd.DataFrame) -> bool:
    return rarer_count(verdicts["is_bad"].to_numpy()) >= LEAST_OF_EACH_OUTCOME


def _require_enough(verdicts: pd.DataFrame) -> None:
    if _is_enough(verdicts):
        return
    bad = int(verdicts["is_bad"].sum())
    raise Refusal(
        f"There are too few verdicts to learn from. Training needs {LEAST_OF_EACH_OUTCOME} good "
        f"and {LEAST_OF_EACH_OUTCOME} bad items, returns aside, and there are "
        f"{len(verdicts) - bad:,} good and {bad:,} bad.",
    )


def _has_an_unscanned_line(history: History) -> bool:
    recent = history.latest.tail(RECENT_ITEMS)
    is_unscanned = recent["score"].isna() & ~recent["score_unreadable"]
    return bool(is_unscanned.mean() >= UNSCANNED_SHARE)


def _calibrate(verdicts: pd.DataFrame) -> Scanner:
    scores = verdicts["score"].to_numpy()
    good = ~verdicts["is_bad"].to_numpy()
    weight = verdicts["weight"].to_numpy()
    curve = Curve.choose(scores, good, weight, folds_of(verdicts), any_scale=True)
    return Scanner(curve, believable(scores))
