"""What other ways of handling a rare outcome would score. None of these is ever served."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from core.arrays import Flags, Floats
from core.odds import expit
from scoring.ml.encoding import Encoder
from scoring.ml.fitting.undersampling import Fitter, Recipe, true_intercept
from scoring.ml.judging.metrics import probability_figures

SHOWN = ("auc", "top_precision", "top_recall", "mean_probability", "rate", "brier_skill")


def compare(
    features: pd.DataFrame, outcome: Flags, test: Flags, recipe: Recipe, progress: Callable[[str], None]
) -> Iterator[dict[str, Any]]:
    encoder, known = Encoder.learn(features[~test]), outcome[~test]
    learned, judged = encoder.encode(features[~test]), encoder.encode(features[test])

    def logistic(sampler: Any = None) -> Floats:
        rows = sampler.fit_resample(learned, known) if sampler else (learned, known)
        weights = LogisticRegression(C=1 / recipe.penalty, solver="newton-cholesky").fit(*rows).coef_[0]
        return expit(judged @ weights + true_intercept(learned @ weights, float(known.mean())))

    def trees(model: Any) -> Floats:
        return model.fit(learned, known).predict_proba(judged)[:, 1]

    forest = RandomForestClassifier(min_samples_leaf=20, max_samples=min(len(known), 30_000), random_state=0)
    boosted = HistGradientBoostingClassifier(learning_rate=0.05, max_depth=4, min_samples_leaf=40, random_state=0)
    ways: dict[str, Callable[[], Floats]] = {
        "Undersampled logistic regression": lambda: (
            Fitter(features[~test], known).fit(recipe).probability(features[test])
        ),
        "No resampling": logistic,
        "Oversampling": lambda: logistic(RandomOverSampler(random_state=0)),
        "SMOTE": lambda: logistic(SMOTE(random_state=0)),
        "Random forest": lambda: trees(forest),
        "Boosted trees": lambda: trees(boosted),
    }
    for name, probability in ways.items():
        progress(f"Trying {name}")
        figures = probability_figures(outcome[test], probability(), usual_rate=float(known.mean()))
        yield {"name": name} | {figure: figures[figure] for figure in SHOWN}
