"""The built-in models of a comparison, and how a notebook's parameters choose among models."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pisalab.errors import InputError, choose
from pisalab.models.classics import (
    TunedKNN,
    TunedKNNClassifier,
    TunedSVM,
    TunedSVMClassifier,
    TunedTree,
    TunedTreeClassifier,
)
from pisalab.models.ensemble import NetworkEnsemble, NetworkEnsembleClassifier
from pisalab.models.penalized import (
    TunedLasso,
    TunedLassoClassifier,
    TunedRidge,
    TunedRidgeClassifier,
)
from pisalab.models.rbf import RBFClassifier, RBFRegressor
from pisalab.models.splines import SplineClassifier, SplineRegressor
from pisalab.models.trees import (
    BoostingClassifier,
    BoostingRegressor,
    ForestClassifier,
    ForestRegressor,
)
from pisalab.network import NetworkClassifier, NetworkRegressor

#: The built-in models that run only when they are named.
OPTIONAL = ["rbf", "lasso", "svm", "knn", "tree"]


def built_in(classify: bool = False) -> dict[str, Any]:
    """Every built-in regressor, or classifier, by its name."""
    if classify:
        return {
            "constant": DummyClassifier(),
            "regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
            "ridge": TunedRidgeClassifier(),
            "splines": SplineClassifier(),
            "network": NetworkEnsembleClassifier(),
            "forest": ForestClassifier(),
            "boosting": BoostingClassifier(),
            "rbf": RBFClassifier(),
            "lasso": TunedLassoClassifier(),
            "svm": TunedSVMClassifier(),
            "knn": TunedKNNClassifier(),
            "tree": TunedTreeClassifier(),
        }
    return {
        "constant": DummyRegressor(),
        "regression": make_pipeline(StandardScaler(), LinearRegression()),
        "ridge": TunedRidge(),
        "splines": SplineRegressor(),
        "network": NetworkEnsemble(),
        "forest": ForestRegressor(),
        "boosting": BoostingRegressor(),
        "rbf": RBFRegressor(),
        "lasso": TunedLasso(),
        "svm": TunedSVM(),
        "knn": TunedKNN(),
        "tree": TunedTree(),
    }


def rivals(
    models: Sequence[str] = (),
    hidden: Sequence[int] = (),
    transfer: str = "",
    trainer: str = "",
    normalizer: str = "",
    classify: bool = False,
) -> dict[str, Any]:
    """The estimators by name: those in ``models``, or the defaults, and always ``regression``.

    ``rbf``, ``lasso``, ``svm``, ``knn`` and ``tree`` run only when they are named.

    ``network`` is a `NetworkEnsemble`. With any of ``hidden``, ``transfer``, ``trainer`` and
    ``normalizer`` it is instead one `NetworkRegressor` with exactly those.

    >>> rivals(["network"], hidden=[20])["network"]
    NetworkRegressor(hidden_layer_sizes=(20,))
    >>> list(rivals(["rbf", "forest"]))
    ['regression', 'forest', 'rbf']
    """
    return select_models(built_in(classify), models, hidden, transfer, trainer, normalizer)


def select_models(
    offered: Mapping[str, Any],
    models: Sequence[str] = (),
    hidden: Sequence[int] = (),
    transfer: str = "",
    trainer: str = "",
    normalizer: str = "",
) -> dict[str, Any]:
    """The offered models that are to run, as `rivals` chooses among the built-in ones.

    A model with a name of the user's own always runs. One with a built-in name replaces that model,
    and runs by default even if the name is an optional one. A built-in model that is named, and is
    not offered, is added as it is by default.

    >>> list(select_models({"forest": ForestRegressor(), "mine": LinearRegression()}, ["splines"]))
    ['regression', 'splines', 'mine']
    """
    classify = any(is_classifier(model) for model in offered.values())
    standard = built_in(classify)
    available = standard | dict(offered)
    for name in models:
        choose("models", name, available)

    optional = [name for name in OPTIONAL if type(available[name]) is type(standard[name])]
    by_default = [name for name in offered if name not in optional]
    users_own = [name for name in offered if name not in standard]
    wanted = {"regression", *(models or by_default), *users_own}
    chosen = {name: model for name, model in available.items() if name in wanted}

    if hidden or transfer or trainer or normalizer:
        if "network" not in chosen:
            raise InputError(
                "hidden, transfer, trainer and normalizer need network among the models."
            )
        chosen["network"] = _plain_network(classify, hidden, transfer, trainer, normalizer)
    return chosen


def _plain_network(
    classify: bool, hidden: Sequence[int], transfer: str, trainer: str, normalizer: str
) -> Any:
    """One network, with its own defaults for whatever is left empty."""
    arguments = {
        "hidden_layer_sizes": tuple(hidden),
        "transfer": transfer,
        "trainer": trainer,
        "normalizer": normalizer,
    }
    network = NetworkClassifier() if classify else NetworkRegressor()
    network.set_params(**{name: value for name, value in arguments.items() if value})
    if normalizer == "median":
        return make_pipeline(OnesAndTwos(), network)
    return network


class OnesAndTwos(TransformerMixin, BaseEstimator):
    """Adds 1 to each dummy, which then has a median to divide by."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Find the columns that hold nothing but 0 and 1."""
        self.n_features_in_ = X.shape[1]
        self.shift_ = np.isin(X, (0, 1)).all(axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The same columns, with 1 and 2 in those that held 0 and 1."""
        return X + self.shift_
