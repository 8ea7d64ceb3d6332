"""What other ways of handling a rare outcome would score. None of these is ever served."""

from collections.abc import Callable, Iterator

import pandas as pd
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from core.arrays import Flags, Floats
from core.odds import expit
from scoring.ml.encoding import Encoder
from scoring.ml.fitting.undersampling import Fitter, Recipe, true_intercept
from scoring.ml.judging.metrics import probability_figures

ROWS_FOR_A_TREE = 30_000


def compare(
    features: pd.DataFrame,
    outcome: Flags,
    test: Flags,
    recipe: Recipe,
    progress: Callable[[str], None],
) -> Iterator[dict[str, str | float]]:
    known = outcome[~test]
    usual_rate = float(known.mean())
    encoder = Encoder.learn(features[~test])
    training_matrix = encoder.encode(features[~test])
    test_matrix = encoder.encode(features[test])

    def undersampled() -> Floats:
        return Fitter(features[~test], known).fit(recipe).probability(features[test])

    def logistic(sampler: BaseSampler | None = None) -> Floats:
        regression = LogisticRegression(C=1 / recipe.penalty, solver="newton-cholesky")
        if sampler:
            regression.fit(*sampler.fit_resample(training_matrix, known))
        else:
            regression.fit(training_matrix, known)
        weights = regression.coef_[0]
        return expit(test_matrix @ weights + true_intercept(training_matrix @ weights, usual_rate))

    def trees(model: ClassifierMixin) -> Floats:
        return model.fit(training_matrix, known).predict_proba(test_matrix)[:, 1]

    forest = RandomForestClassifier(
        min_samples_leaf=20,
        max_samples=min(len(known), ROWS_FOR_A_TREE),
        random_state=0,
    )
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_depth=4,
        min_samples_leaf=40,
        random_state=0,
    )
    ways: dict[str, Callable[[], Floats]] = {
        "Undersampled logistic regression": undersampled,
        "No resampling": logistic,
        "Oversampling": lambda: logistic(RandomOverSampler(random_state=0)),
        "SMOTE": lambda: logistic(SMOTE(random_state=0)),
        "Random forest": lambda: trees(forest),
        "Boosted trees": lambda: trees(boosted),
    }
    for name, predict in ways.items():
        progress(f"Trying {name}")
        figures = probability_figures(outcome[test], predict(), usual_rate)
        yield {
            "name": name,
            "auc": figures["auc"],
            "top_precision": figures["top_precision"],
            "top_recall": figures["top_recall"],
            "mean_probability": figures["mean_probability"],
            "rate": figures["rate"],
            "brier_skill": figures["brier_skill"],
        }
