"""The rivals that referees ask for by name: a support vector machine, neighbours and one tree."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor

from pisalab.models.parts import Rows
from pisalab.models.ridge import best_ridge, ridge_predictions
from pisalab.models.search import Search, row_for_each_class
from pisalab.models.tuning import SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

SVM_COSTS = (0.3, 1, 3, 10)
SVM_GAMMAS = (0.1, 0.3, 1, 3)  # each is divided by the inputs' total variance
SVM_EPSILON = 0.3  # in standard deviations of the outcome: a smaller error costs nothing
SVM_TUNING_ROWS = 2000  # at most, since a fit's time grows with the square of its rows
SVM_PARTS = 3
NEIGHBOURS = (320, 160, 80, 40, 20, 10, 5, 3, 1)
LEAVES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
SMALLEST_LEAF = 0.005  # as a share of the rows' weight


@dataclass(eq=False, repr=False)
class BaseSVM(Search):
    """A support vector machine on a matrix of targets. See `TunedSVM`."""

    def _n_parts(self) -> int:
        return SVM_PARTS

    def _candidates(self, rows: Rows) -> list[dict[str, Any]]:
        variance = max(1.0, float(rows.X.var(axis=0).sum()))
        pairs = product(SVM_COSTS, SVM_GAMMAS)
        return [{"C": cost, "gamma": gamma / variance} for cost, gamma in pairs]

    def _tune(self, rows: Rows, seed: int) -> dict[str, Any]:
        """Try every setting on a sample of the rows.

        A classifier gives distances from its boundaries. A logistic regression on the held-out
        distances turns them into chances (Platt scaling).
        """
        shuffled = np.random.RandomState(seed).permutation(len(rows.X))
        rows = rows.subset(shuffled[:SVM_TUNING_ROWS])
        candidates = self._candidates(rows)
        held_out = [self._held_out(rows, setting, seed) for setting in candidates]
        if not rows.is_classification:
            return candidates[np.argmin([rows.loss(outputs) for outputs in held_out])]
        calibrations = [best_ridge(distances.T, rows) for distances in held_out]
        best = np.argmin([calibration.loss for calibration in calibrations])
        self.calibration_ = calibrations[best].coefficients
        return candidates[best]

    def _fit_one(self, rows: Rows, setting: dict[str, Any], seed: int) -> Any:
        if rows.is_classification:
            return SVC(decision_function_shape="ovo", **setting).fit(*row_for_each_class(rows))
        return SVR(epsilon=SVM_EPSILON, **setting).fit(rows.X, rows.Y[0], rows.weight)

    def _predict_one(self, model: Any, X: Array) -> Array:
        if isinstance(model, SVR):
            return model.predict(X)[None]
        return model.decision_function(X).reshape(len(X), -1).T

    def _outputs(self, X: Array) -> Array:
        outputs = super()._outputs(X)
        if isinstance(self.model_, SVR):
            return outputs
        return ridge_predictions(self.calibration_, outputs.T)


class TunedSVM(SelfTuningRegressor, BaseSVM):
    """scikit-learn's support vector regression, with a Gaussian kernel on standardized inputs.

    The cost C and the kernel's gamma are chosen on held-out thirds of the ``groups`` given to `fit`,
    among at most 2,000 rows. They are kept in ``setting_``, and the fit to all rows in ``model_``.

    Parameters
    ----------
    random_state : the seed of the thirds and of those rows.
    """


class TunedSVMClassifier(SelfTuningClassifier, BaseSVM):
    """`TunedSVM` for two or more classes, with chances from a logistic regression on its outputs."""


class _Neighbours(NamedTuple):
    index: NearestNeighbors
    rows: Rows

    def mean_of(self, nearest: Array) -> Array:
        """The mean targets of each new row's neighbours, which are given by their positions."""
        copies = self.rows.weight[nearest]  # equal rows of one group were merged
        return (self.rows.Y[:, nearest] * copies).sum(axis=2) / copies.sum(axis=1)


@dataclass(eq=False, repr=False)
class BaseKNN(Search):
    """Nearest neighbours on a matrix of targets. See `TunedKNN`."""

    def _candidates(self, rows: Rows) -> list[dict[str, Any]]:
        fewest_rows = rows.training.sum(axis=1).min()
        return [{"n_neighbors": count} for count in NEIGHBOURS if count <= fewest_rows]

    def _tune(self, rows: Rows, seed: int) -> dict[str, Any]:
        """One search for the most neighbours serves every k, since they come nearest first."""
        candidates = self._candidates(rows)
        held_out = np.empty((len(candidates), *rows.Y.shape))
        for in_part, in_training in zip(rows.validation, rows.training):
            model = self._fit_one(rows.subset(in_training), candidates[0], seed)
            nearest = model.index.kneighbors(rows.X[in_part], return_distance=False)
            for outputs, setting in zip(held_out, candidates):
                outputs[:, in_part] = model.mean_of(nearest[:, : setting["n_neighbors"]])
        return candidates[np.argmin([rows.squared_error(outputs) for outputs in held_out])]

    def _fit_one(self, rows: Rows, setting: dict[str, Any], seed: int) -> _Neighbours:
        return _Neighbours(NearestNeighbors(**setting).fit(rows.X), rows)

    def _predict_one(self, model: _Neighbours, X: Array) -> Array:
        return model.mean_of(model.index.kneighbors(X, return_distance=False))


class TunedKNN(SelfTuningRegressor, BaseKNN):
    """The mean outcome of the k nearest rows, by scikit-learn's search on standardized inputs.

    k is chosen on held-out fifths of the ``groups`` given to `fit`, and is kept in ``setting_``.
    Like scikit-learn's own, this model takes no weights.

    Parameters
    ----------
    random_state : the seed of the fifths.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # type: ignore[override]
        """Fit and tune. Rows of one of the ``groups``, such as a school, are held out together."""
        return super().fit(X, y, groups=groups)


class TunedKNNClassifier(SelfTuningClassifier, BaseKNN):
    """`TunedKNN` for two or more classes. A class's chance is its share of the neighbours."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # type: ignore[override]
        """Fit and tune. Rows of one of the ``groups``, such as a school, are held out together."""
        return super().fit(X, y, groups=groups)


@dataclass(eq=False, repr=False)
class BaseTree(Search):
    """One tree on a matrix of targets. The squared error of classes' shares is Gini's impurity."""

    def _candidates(self, rows: Rows) -> list[dict[str, Any]]:
        return [{"max_leaf_nodes": count} for count in LEAVES]

    def _fit_one(self, rows: Rows, setting: dict[str, Any], seed: int) -> Any:
        tree = DecisionTreeRegressor(
            min_weight_fraction_leaf=SMALLEST_LEAF, random_state=seed, **setting
        )
        return tree.fit(rows.X, rows.Y.T, rows.weight)

    def _predict_one(self, model: Any, X: Array) -> Array:
        return model.predict(X).reshape(len(X), -1).T


class TunedTree(SelfTuningRegressor, BaseTree):
    """One of scikit-learn's decision trees (CART), which makes its best splits first.

    The number of leaves is chosen on held-out fifths of the ``groups`` given to `fit`. It is kept
    in ``setting_``, and the tree in ``model_``.

    Parameters
    ----------
    random_state : the seed of the fifths, and of the choice between equally good splits.
    """


class TunedTreeClassifier(SelfTuningClassifier, BaseTree):
    """`TunedTree` for two or more classes. A class's chance is its share of the leaf."""
