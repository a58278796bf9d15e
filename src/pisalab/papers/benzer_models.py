"""Two scikit-learn models for the sound protocol's contest on country means."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone

from pisalab.compute.workers import run, seed_for
from pisalab.countries.contest import fit_quietly
from pisalab.evaluate.folds import assign_folds

Array = np.ndarray
INNER_FOLDS = 4


class LastMean(RegressorMixin, BaseEstimator):
    """Says that nothing changes: its prediction is the last column."""

    def fit(self, X: Array, y: Array) -> Self:
        """There is nothing to learn."""
        return self

    def predict(self, X: Array) -> Array:
        """The last column, which holds the latest of the earlier means."""
        return X[:, -1]


class TunedNetwork(RegressorMixin, BaseEstimator):
    """The mean of several ``starts`` of a network, at the shape that cross-validation chooses.

    A shape is the number of neurons in each hidden layer. The inner folds keep groups whole.

    >>> from pisalab import NetworkRegressor
    >>> x = np.linspace(-3, 3, 60)
    >>> model = TunedNetwork(NetworkRegressor(), [(1,), (5,)])
    >>> model.fit(x[:, None], x**2, groups=np.arange(60)).shape_
    (5,)
    """

    def __init__(self, network: Any, shapes: list, starts: int = 1, random_state: int = 0) -> None:
        self.network = network
        self.shapes = shapes
        self.starts = starts
        self.random_state = random_state

    def fit(self, X: Array, y: Array, groups: Array) -> Self:
        """Choose ``shape_``, and fit a network of that shape from each start, as ``estimators_``."""
        search = (self.network, self.shapes, X, y, groups, self.random_state)
        # Through the cache, so that models which differ only in their starts share one search.
        [self.shape_] = run(_best_shape, [search], "shapes", jobs=1)
        self.estimators_ = []
        for start in range(self.starts):
            network = _shaped(self.network, self.shape_, seed_for(self.random_state, start))
            self.estimators_.append(fit_quietly(network, X, y, groups=groups))
        return self

    def predict(self, X: Array) -> Array:
        """The mean of the networks' predictions."""
        return np.mean([network.predict(X) for network in self.estimators_], axis=0)


def _best_shape(network: Any, shapes: list, X: Array, y: Array, groups: Array, seed: int) -> tuple:
    group_numbers, _ = pd.factorize(groups)
    fold_of_row = assign_folds(group_numbers, INNER_FOLDS, seed)

    def squared_error(shape: tuple) -> float:
        total = 0.0
        for fold in range(INNER_FOLDS):
            held_out = fold_of_row == fold
            candidate = _shaped(network, shape, seed_for(seed, 1, fold))
            fitted = fit_quietly(candidate, X[~held_out], y[~held_out], groups=groups[~held_out])
            total += np.sum((fitted.predict(X[held_out]) - y[held_out]) ** 2)
        return total

    return min(shapes, key=squared_error)


def _shaped(network: Any, shape: tuple, seed: int) -> Any:
    return clone(network).set_params(hidden_layer_sizes=shape, random_state=seed)
