"""Learning the weights from which loads carriers took, and which they passed over."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import scipy

from core.arrays import Floats
from core.refusal import Refusal
from recommender.matching.index import Index
from recommender.matching.learning import judging
from recommender.matching.learning.screening import Screened
from recommender.matching.learning.trials import Trials, rounds, trials
from recommender.matching.model import DEPTHS, ONE_IN, MatchModel
from recommender.matching.profiles import Stated
from recommender.matching.signals import LOAD_SIGNALS, TERM_SIGNALS
from scoring.ml.fitting.candidate import Candidate, Json

LATEST_ROUNDS = 40
MOST_TRIALS = 4000
RIVALS = 29
LEAST_TRIALS = 30
LEAST_FOR_A_CONTEST = 100
HELD_OUT_SHARE = 0.2
LEAST_SLOPE = 0.05
CEILINGS = (0.5, 0.99)

# How hard weights are drawn to the usual ones. They stay there where history has nothing to say.
TERM_PULL = 30.0
LOAD_PULL = 10.0
SCALE_PULL = np.array([[20.0], [1.0]])
CEILING_PULL = 100.0

Progress = Callable[[str, float | None], None]


def train(
    index: Index,
    screened: Screened,
    stated: Mapping[str, Stated],
    until: float,
    zone: str,
    progress: Progress,
) -> Candidate:
    bookings = training_set(index, stated, until, zone, progress)

    progress("Fitting", None)
    starts = np.unique(bookings.start)
    first_held_out = starts[int(len(starts) * (1 - HELD_OUT_SHARE))]
    held_out = bookings.only(bookings.start >= first_held_out)
    usual = MatchModel.usual(screened.layout)
    tested = fit(usual, bookings.only(bookings.start < first_held_out))
    model = fit(usual, bookings)
    figures = {
        "held_out": _held_out_figures(tested, held_out),
        "lead_over_guessing": judging.lead_over_guessing(held_out, held_out.totals(tested)),
        "bookings": len(bookings),
        "influence": influence(model, bookings),
        "used": [*screened.layout.categories, *screened.layout.quantities],
        "leaks": screened.leaks,
        "left_out": screened.left_out,
        "kept_out": screened.kept_out,
    }

    def contest(rival: Json, rival_until: float) -> tuple[float, float]:
        """On days that neither has learned from or, with too few, on days that both have."""
        theirs = MatchModel.from_json(rival, screened.layout)
        unseen = held_out.only(held_out.start >= rival_until)
        if len(unseen) >= LEAST_FOR_A_CONTEST:
            return _loss_of(tested, unseen), _loss_of(theirs, unseen)
        return _loss_of(model, held_out), _loss_of(theirs, held_out)

    last_booking = float(index.booked_at[index.is_booked(until)].max())
    return Candidate(model.to_json(), last_booking, figures, contest)


def training_set(
    index: Index,
    stated: Mapping[str, Stated],
    until: float,
    zone: str,
    progress: Progress,
) -> Trials:
    # The first round has no history before it.
    spans = rounds(index, -np.inf, until, zone)[1:]
    found = trials(
        index,
        stated,
        spans[-LATEST_ROUNDS:],
        most=MOST_TRIALS,
        rivals=RIVALS,
        progress=lambda done: progress("Going through the bookings", done),
    )
    if found is None or len(found) < LEAST_TRIALS or len(np.unique(found.start)) == 1:
        raise Refusal(
            "There is too little to learn from. Training needs about 60 bookings over three days "
            "or more, made while other loads were on offer, and there are "
            f"{index.is_booked(until).sum():,} bookings. "
            "Until then, loads are matched by built-in rules.",
        )
    return found


def fit(usual: MatchModel, bookings: Trials) -> MatchModel:
    """No weight is negative, so hauling something more often never lowers its match."""
    pull = np.full(len(usual.weights), LOAD_PULL)
    pull[: usual.term_weights.size] = TERM_PULL
    # With the stretch held at the usual one, the loss is convex.
    rows = bookings.stretched(usual).reshape(-1, len(pull))

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        totals = (rows @ weights.astype(np.float32)).reshape(bookings.is_real.shape)
        loss, errors = _choice_loss(totals.astype(float), bookings)
        gradient = errors.ravel().astype(np.float32) @ rows
        moved = weights - usual.weights
        return loss + float(pull @ moved**2) / 2, gradient + pull * moved

    best = scipy.optimize.minimize(
        loss_and_gradient,
        usual.weights,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * len(pull),
        options={"maxiter": 100, "ftol": 1e-6},
    )
    return _calibrated(replace(usual, weights=best.x), bookings)


def influence(model: MatchModel, bookings: Trials) -> list[tuple[str, float]]:
    """Each topic's share of the lead that booked loads had over their rivals, the largest first."""
    signals = bookings.stretched(model)
    of_booked = signals[:, 0].sum(axis=0)
    of_rivals = np.einsum("tls,tl->s", signals, bookings.rival_shares.astype(np.float32))
    lead = (of_booked - of_rivals) * model.weights
    by_facet = lead[: -len(LOAD_SIGNALS)].reshape(-1, len(TERM_SIGNALS)).sum(axis=1)
    parts = np.maximum(np.append(by_facet, lead[-len(LOAD_SIGNALS) :]), 0)
    shares = (parts / (parts.sum() or 1)).round(3).tolist()
    topics = [*model.layout.facets, *LOAD_SIGNALS]
    found = [(topic, share) for topic, share in zip(topics, shares, strict=True) if share]
    return sorted(found, key=lambda pair: -pair[1])


def _held_out_figures(model: MatchModel, held_out: Trials) -> Json:
    def mrr(scores: Floats) -> float:
        return judging.figures(held_out, scores)["mrr"]

    return {
        "rows": len(held_out),
        "rivals": RIVALS,
        "mrr": mrr(held_out.totals(model)),
        "mrr_of_tfidf": mrr(held_out.cosine),
        "mrr_of_popularity": mrr(held_out.popularity),
        "mrr_of_guessing": mrr(np.zeros(held_out.is_real.shape)),
        "bands": judging.calibration(model, held_out),
    }


def _loss_of(model: MatchModel, bookings: Trials) -> float:
    loss, _ = _choice_loss(bookings.totals(model), bookings)
    return loss


def _choice_loss(totals: Floats, bookings: Trials) -> tuple[float, Floats]:
    """Of a conditional logit, with its gradient by each total."""
    totals = np.where(bookings.is_real, totals, -np.inf)
    normaliser = scipy.special.logsumexp(totals, axis=1)
    errors = np.exp(totals - normaliser[:, None])
    errors[:, 0] -= 1
    return float((normaliser - totals[:, 0]).sum()), errors


def _calibrated(model: MatchModel, bookings: Trials) -> MatchModel:
    totals = bookings.totals(model)
    rival_weights = (ONE_IN - 1) * bookings.rival_shares

    def scaled(flat: Floats) -> MatchModel:
        return replace(model, scale=flat[:-1].reshape(model.scale.shape), ceiling=float(flat[-1]))

    def loss(flat: Floats) -> float:
        tried = scaled(flat)
        chance = np.clip(tried.chance(totals, bookings.depth[:, None]), 1e-9, 1 - 1e-9)
        misfit = -np.log(chance[:, 0]).sum() - (rival_weights * np.log1p(-chance)).sum()
        # Held in a chain, so that a size of history that no carrier has yet follows its neighbours.
        strain = (SCALE_PULL * np.diff(tried.scale - model.scale, prepend=0) ** 2).sum()
        return float(misfit + strain + CEILING_PULL * (tried.ceiling - model.ceiling) ** 2)

    slopes = [(LEAST_SLOPE, np.inf)] * len(DEPTHS)
    offsets = [(-np.inf, np.inf)] * len(DEPTHS)
    # With no history there is no offset, so a load that nothing speaks for is exactly one in ten.
    offsets[0] = (0, 0)
    best = scipy.optimize.minimize(
        loss,
        np.append(model.scale, model.ceiling),
        method="L-BFGS-B",
        bounds=[*slopes, *offsets, CEILINGS],
        options={"ftol": 1e-6},
    )
    return scaled(best.x)
