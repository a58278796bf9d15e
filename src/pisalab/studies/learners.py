"""The rivals of notebook 09, each set up as a careful user of it would."""

from typing import Any, Self

import numpy as np
from sklearn import dummy, ensemble, linear_model
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import QuantileTransformer, SplineTransformer, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from pisalab.datasets.sample import Design
from pisalab.errors import InputError
from pisalab.network import NetworkClassifier, NetworkRegressor
from pisalab.studies.prepare import within

NAMES = ["constant", "regression", "splines", "network", "forest", "boosting"]
SIZES, STARTS = (2, 4, 8), 5
LEAF, DEPTH, TREES, ROUNDS = 20, 3, 50, 100


class AveragedNetwork(BaseEstimator):
    """The mean of several starts, at the size whose validation error is lowest.

    Each start holds out other groups to stop on, the same ones at every size.
    """

    def __init__(self, network: Any, seed: int = 0) -> None:
        self.network, self.seed = network, seed

    def fit(
        self, X: np.ndarray, y: np.ndarray, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        def starts(size: int) -> list[Any]:
            networks = (
                clone(self.network).set_params(
                    hidden_layer_sizes=(size,), random_state=self.seed + i
                )
                for i in range(STARTS)
            )
            return [network.fit(X, y, sample_weight, groups) for network in networks]

        self.limits_ = np.array([y.min(), y.max()])
        self.networks_ = min(
            map(starts, SIZES), key=lambda fits: sum(fit.history_.validation.min() for fit in fits)
        )
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.mean(
            [within(self.limits_, output(network, X)) for network in self.networks_], axis=0
        )


def leaf_size(n_rows: int) -> int:
    """Library defaults let trees fit the noise: leaves of one student make a forest a straw man."""
    return int(np.clip(n_rows // 20, 2, LEAF))


def learners(n_rows: int, n_numeric: int, classify: bool, seed: int) -> dict[str, Any]:
    """The six models, for a matrix whose first ``n_numeric`` columns are quantities."""
    leaf = leaf_size(n_rows)
    forest = {
        "n_estimators": TREES,
        "min_samples_leaf": leaf,
        "max_features": 0.5,
        "max_samples": 0.5,
        "random_state": seed,
    }
    boosting = {
        "max_iter": ROUNDS,
        "max_depth": DEPTH,
        "min_samples_leaf": leaf,
        "learning_rate": 0.05,
        "max_bins": 63,
        "early_stopping": False,
        "random_state": seed,
    }
    # Splines of ranks put their knots where the data are, and stay flat beyond the training range.
    curves = make_pipeline(
        QuantileTransformer(n_quantiles=min(n_rows, 100), subsample=None),
        SplineTransformer(n_knots=5),
    )
    basis = make_column_transformer(
        (curves, list(range(n_numeric))), (StandardScaler(), slice(0, None))
    )
    if classify:
        models = [
            dummy.DummyClassifier(),
            make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000)),
            make_pipeline(basis, linear_model.LogisticRegression(max_iter=1000)),
            AveragedNetwork(NetworkClassifier(trainer="lm"), seed),
            ensemble.RandomForestClassifier(**forest),
            ensemble.HistGradientBoostingClassifier(**boosting),
        ]
    else:
        models = [
            dummy.DummyRegressor(),
            make_pipeline(StandardScaler(), linear_model.LinearRegression()),
            make_pipeline(basis, linear_model.RidgeCV(np.logspace(-2, 3, 11))),
            AveragedNetwork(NetworkRegressor(), seed),
            ensemble.RandomForestRegressor(**forest),
            ensemble.HistGradientBoostingRegressor(**boosting),
        ]
    return dict(zip(NAMES, models))


def fitted(model: Any, X: np.ndarray, design: Design) -> Any:
    """A fitted copy. Weights are rescaled to a mean of 1, which is what penalties assume."""
    model = clone(model)
    prefix, last = (
        (f"{model.steps[-1][0]}__", model[-1]) if isinstance(model, Pipeline) else ("", model)
    )
    extras = {"sample_weight": design.weight / design.weight.mean(), "groups": design.groups}
    if np.ptp(design.weight) and not has_fit_parameter(last, "sample_weight"):
        raise InputError(
            f"{type(last).__name__} takes no weights, so it cannot be compared fairly. Choose "
            f"another, or set weight to none."
        )
    return model.fit(
        X,
        design.y,
        **{prefix + name: value for name, value in extras.items() if has_fit_parameter(last, name)},
    )


def output(model: Any, X: np.ndarray) -> np.ndarray:
    """The prediction, or for a classifier the chance of a pass."""
    return model.predict_proba(X)[:, -1] if is_classifier(model) else model.predict(X)
