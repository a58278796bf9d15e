"""What the estimators that tune themselves share: training rows dealt into parts of whole groups.

Such an estimator writes ``_learn(rows, rng)`` and ``_outputs(X)`` once, for a matrix of targets.
`Regressing` and `Classifying` make a scikit-learn regressor and a classifier of it.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state

from pisalab.network.arguments import checked_groups, checked_rows, checked_weights, class_targets
from pisalab.network.layers import Array
from pisalab.network.scaling import chunks
from pisalab.network.split import distinct_rows, whole_units
from pisalab.normalize import validated

PARTS = 5


def link(net: Array, classes: bool) -> Array:
    """The prediction for a net input: itself, or its softmax along the first axis."""
    if not classes:
        return net
    odds = np.exp(net - net.max(axis=0))
    return odds / odds.sum(axis=0)


class Rows(NamedTuple):
    """Training rows, with weights of mean 1.

    ``Y`` has a column for each row. It is the standardized outcome, or each class's share.
    ``held`` has a row for each part, which marks the rows that a fit may be judged on.
    """

    X: Array
    Y: Array
    weight: Array
    held: Array

    @property
    def classes(self) -> bool:
        return len(self.Y) > 1

    @property
    def fitted(self) -> Array:
        """The rows outside each part. A lone group has to serve for fitting as well."""
        return ~self.held | self.held.all(axis=1, keepdims=True)

    def own(self, outputs: Array) -> Array:
        """From outputs × parts × rows, each row's output of the fit that held it out."""
        return outputs[:, self.held.argmax(axis=0), np.arange(len(self.X))]

    def loss(self, predicted: Array) -> float:
        """The mean squared error, or for classes the cross-entropy."""
        errors = -self.Y * np.log(predicted + 1e-12) if self.classes else (self.Y - predicted) ** 2
        return float(np.average(errors.sum(axis=0), weights=self.weight))


def dealt(X: Array, Y: Array, weight: Array, groups: Any, parts: int, rng: Any) -> Rows:
    """Rows in an order of their own, with those merged that share their group and their inputs.

    Both losses are linear in the targets, so the merged row takes their weighted mean. A student
    who is given a row for each class thus costs no more than one.
    """
    used = weight > 0
    X, Y, weight = X[used], Y[used], weight[used]
    units = whole_units(distinct_rows(X, Y), None if groups is None else groups[used])
    _, first, merged = np.unique(distinct_rows(X, units[:, None]), True, True)
    total = np.bincount(merged, weight)
    targets = np.array([np.bincount(merged, weight * y) for y in Y.T]) / total
    part = rng.permutation(units.max() + 1)[units[first]] % parts
    return Rows(X[first], targets, total / total.mean(), part == np.unique(part)[:, None])


def spread(X: Array, weight: Array) -> tuple[Array, Array]:
    """Each column's centre and scale. A two-valued column's scale is half its range, even if rare."""
    centre = np.average(X, axis=0, weights=weight)
    sd = np.sqrt(np.average((X - centre) ** 2, axis=0, weights=weight))
    scale = np.where(quantities(X), sd, np.ptp(X, axis=0) / 2)
    return centre, np.where(scale > 0, scale, 1.0)


def quantities(X: Array) -> Array:
    """True for each column with more than two values."""
    return ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)


def knots(X: Array, pieces: int) -> list[Array]:
    """For each column, the distinct values that cut it into at most so many equally full pieces."""
    shares = np.linspace(0, 1, pieces + 1)
    return [np.unique(x) for x in np.quantile(X, shares, axis=0, method="inverted_cdf").T]


@dataclass(eq=False, repr=False)
class SelfTuning(BaseEstimator):
    _: KW_ONLY
    random_state: Any = 0

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        raise NotImplementedError

    def _outputs(self, X: Array) -> Array:
        """The predictions for `Rows.Y`, with a column for each row."""
        raise NotImplementedError

    def _parts(self) -> int:
        return PARTS

    def _dealt(self, X: Array, Y: Array, sample_weight: Any, groups: Any) -> tuple[Rows, Any]:
        rng, groups = check_random_state(self.random_state), checked_groups(groups, X)
        return dealt(X, Y, checked_weights(sample_weight, X), groups, self._parts(), rng), rng

    def _predicted(self, X: Any) -> Array:
        X = validated(self, X)
        return np.hstack([self._outputs(X[at]) for at in chunks(len(X), 8192)])


class Regressing(RegressorMixin, SelfTuning):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit and tune. Rows of one of the ``groups`` are held out together."""
        X, y = checked_rows(self, X, y, y_numeric=True)
        rows, rng = self._dealt(X, y[:, None].astype(float), sample_weight, groups)
        self.target_centre_, self.target_scale_ = spread(rows.Y.T, rows.weight)
        self._learn(rows._replace(Y=(rows.Y - self.target_centre_) / self.target_scale_), rng)
        return self

    def predict(self, X: Any) -> Array:
        return self._predicted(X)[0] * self.target_scale_ + self.target_centre_


class Classifying(ClassifierMixin, SelfTuning):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit and tune. Rows of one of the ``groups`` are held out together."""
        X, y = checked_rows(self, X, y)
        self.classes_, targets = class_targets(y)
        self._learn(*self._dealt(X, targets, sample_weight, groups))
        return self

    def predict_proba(self, X: Any) -> Array:
        return np.clip(self._predicted(X).T, 0, 1)

    def predict(self, X: Any) -> Array:
        best = self._predicted(X).argmax(axis=0)
        return self.classes_[best]
