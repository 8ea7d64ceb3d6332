"""Learning the weights from which loads carriers took, and which they passed over."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from core.arrays import Floats
from core.refusal import Refusal
from recommender.matching.index import Index
from recommender.matching.learning import judging
from recommender.matching.learning.screening import Screened
from recommender.matching.learning.trials import Trials, rounds, trials
from recommender.matching.model import DEPTHS, ONE_IN, Model
from recommender.matching.profiles import Stated
from recommender.matching.signals import LOAD_SIGNALS, TERM_SIGNALS
from scoring.ml.fitting.candidate import Candidate

LATEST_ROUNDS = 40
MOST_TRIALS = 4000
RIVALS = 29
LEAST_TRIALS = 30
LEAST_FOR_A_CONTEST = 100
HELD_OUT_SHARE = 0.2
TERM_PULL, LOAD_PULL, SCALE_PULL = 30.0, 10.0, np.array([[20.0], [1.0]])
"""How hard weights are drawn to the usual ones. They stay there where the history has nothing to say."""
LEAST_SLOPE = 0.05
CEILINGS, CEILING_PULL = (0.5, 0.99), 100.0

Progress = Callable[[str, float | None], None]


def train(
    index: Index, screened: Screened, stated: Mapping[str, Stated], until: float, zone: str, progress: Progress
) -> Candidate:
    lessons = lessons_up_to(index, stated, until, zone, progress)
    progress("Fitting", None)
    starts = np.unique(lessons.start)
    is_held_out = lessons.start >= starts[min(int(len(starts) * (1 - HELD_OUT_SHARE)), len(starts) - 1)]
    held_out, usual = lessons.only(is_held_out), Model.usual(screened.layout)
    tested, model = fit(usual, lessons.only(~is_held_out)), fit(usual, lessons)
    ways = judging.ways(tested, held_out)
    figures = {
        "held_out": {
            "rows": len(held_out),
            "rivals": RIVALS,
            **{
                f"mrr_of_{way}".removesuffix("_of_match"): judging.figures(held_out, own)["mrr"]
                for way, own in ways.items()
            },
            "mrr_of_guessing": judging.figures(held_out, np.zeros(held_out.is_real.shape))["mrr"],
            "bands": judging.calibration(tested, held_out),
        },
        "lead_over_guessing": judging.lead_over_guessing(held_out, ways["match"]),
        "bookings": len(lessons),
        "influence": influence(model, lessons),
        "used": [*screened.layout.categories, *screened.layout.quantities],
        "leaks": screened.leaks,
        "left_out": screened.left_out,
    }

    def contest(rival: dict[str, Any], rival_until: float) -> tuple[float, float]:
        """On days that neither has learned from or, if there are too few of those, on days that both have."""
        unseen = held_out.only(held_out.start >= rival_until)
        own, days = (tested, unseen) if len(unseen) >= LEAST_FOR_A_CONTEST else (model, held_out)
        theirs = Model.from_json(rival, screened.layout)
        return _choice_loss(days.totals(own), days)[0], _choice_loss(days.totals(theirs), days)[0]

    return Candidate(model.to_json(), float(index.booked_at[index.is_booked(until)].max()), figures, contest)


def lessons_up_to(index: Index, stated: Mapping[str, Stated], until: float, zone: str, progress: Progress) -> Trials:
    # The first round has no history before it.
    spans = rounds(index, -np.inf, until, zone)[1:][-LATEST_ROUNDS:]
    found = trials(
        index,
        stated,
        spans,
        most=MOST_TRIALS,
        rivals=RIVALS,
        progress=lambda done: progress("Going through the bookings", done),
    )
    if found is None or len(found) < LEAST_TRIALS or len(np.unique(found.start)) == 1:
        raise Refusal(
            "There is too little to learn from. It takes about 60 bookings over three days or more, and other loads "
            f"that were on offer beside them; there are {index.is_booked(until).sum():,} bookings. "
            "Until then, loads are matched with the usual weights."
        )
    return found


def fit(usual: Model, lessons: Trials) -> Model:
    """No weight is negative, so hauling something more often never lowers its match."""
    pull = np.where(np.arange(len(usual.weights)) < usual.term_weights.size, TERM_PULL, LOAD_PULL)
    # With the stretch held at the usual one, the loss is convex.
    rows = lessons.stretched(usual).reshape(-1, len(pull))

    def loss(weights: Floats) -> tuple[float, Floats]:
        totals = (rows @ weights.astype(np.float32)).reshape(lessons.is_real.shape)
        value, errors = _choice_loss(totals.astype(float), lessons)
        gradient = errors.ravel().astype(np.float32) @ rows
        return value + float(pull @ (weights - usual.weights) ** 2) / 2, gradient + pull * (weights - usual.weights)

    bounds, options = [(0, None)] * len(pull), {"maxiter": 100, "ftol": 1e-6}
    weights = scipy.optimize.minimize(
        loss, usual.weights, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return _calibrated(replace(usual, weights=weights), lessons)


def influence(model: Model, lessons: Trials) -> list[tuple[str, float]]:
    """Each topic's share of the lead that booked loads had over their rivals, the largest first."""
    signals = lessons.stretched(model)
    rivals = np.einsum("tls,tl->s", signals, lessons.rival_shares.astype(np.float32))
    lead = (signals[:, 0].sum(axis=0) - rivals) * model.weights
    by_facet = lead[: -len(LOAD_SIGNALS)].reshape(-1, len(TERM_SIGNALS)).sum(axis=1)
    parts = np.maximum(np.append(by_facet, lead[-len(LOAD_SIGNALS) :]), 0)
    shares = zip([*model.layout.facets, *LOAD_SIGNALS], (parts / (parts.sum() or 1)).round(3).tolist(), strict=True)
    return sorted(((name, share) for name, share in shares if share), key=lambda pair: -pair[1])


def _choice_loss(totals: Floats, lessons: Trials) -> tuple[float, Floats]:
    """Of a conditional logit, with its gradient by each total."""
    totals = np.where(lessons.is_real, totals, -np.inf)
    normaliser = scipy.special.logsumexp(totals, axis=1)
    errors = np.exp(totals - normaliser[:, None])
    errors[:, 0] -= 1
    return float((normaliser - totals[:, 0]).sum()), errors


def _calibrated(model: Model, lessons: Trials) -> Model:
    totals, others = lessons.totals(model), (ONE_IN - 1) * lessons.rival_shares

    def scaled(flat: Floats) -> Model:
        return replace(model, scale=flat[:-1].reshape(model.scale.shape), ceiling=float(flat[-1]))

    def loss(flat: Floats) -> float:
        tried = scaled(flat)
        chance = np.clip(tried.chance(totals, lessons.depth[:, None]), 1e-9, 1 - 1e-9)
        misfit = -np.log(chance[:, 0]).sum() - (others * np.log1p(-chance)).sum()
        # Held in a chain, so that a size of history that no carrier has yet follows its neighbours.
        strain = (SCALE_PULL * np.diff(tried.scale - model.scale, prepend=0) ** 2).sum()
        return float(misfit + strain + CEILING_PULL * (tried.ceiling - model.ceiling) ** 2)

    # With no history there is no offset, so a load that nothing speaks for is exactly one in ten.
    bounds = [*[(LEAST_SLOPE, None)] * len(DEPTHS), (0, 0), *[(None, None)] * (len(DEPTHS) - 1), CEILINGS]
    start = np.append(model.scale, model.ceiling)
    return scaled(scipy.optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x)
