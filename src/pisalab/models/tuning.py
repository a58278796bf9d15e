"""What the estimators that tune themselves share: scikit-learn's ``fit`` and ``predict``.

Such an estimator writes ``_learn(rows, rng)`` and ``_outputs(X)`` once, for a matrix of targets.
`SelfTuningRegressor` and `SelfTuningClassifier` make a regressor and a classifier of it.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state

from pisalab.models.marginals import centre_and_scale
from pisalab.models.parts import Rows, divide_into_parts
from pisalab.network.arguments import checked_groups, checked_rows, checked_weights, class_targets
from pisalab.network.layers import Array
from pisalab.network.scaling import chunks
from pisalab.normalize import validated

PARTS = 5


@dataclass(eq=False, repr=False)
class SelfTuning(BaseEstimator):
    """An estimator that chooses its own penalty or stop, on held-out parts of its training rows."""

    _predicted_rows: ClassVar[int] = 8192  # at a time, which bounds the memory

    _: KW_ONLY
    random_state: Any = 0

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        """Tune and fit, and keep the result in attributes."""
        raise NotImplementedError

    def _outputs(self, X: Array) -> Array:
        """The predictions for `Rows.Y`, with a column for each row."""
        raise NotImplementedError

    def _n_parts(self) -> int:
        return PARTS

    def _divide(
        self, X: Array, Y: Array, sample_weight: Any, groups: Any, rng: np.random.RandomState
    ) -> Rows:
        groups = checked_groups(groups, X)
        weight = checked_weights(sample_weight, X)
        return divide_into_parts(X, Y, weight, groups, self._n_parts(), rng)

    def _checked_outputs(self, X: Any) -> Array:
        """`_outputs` for rows as the user gives them."""
        X = validated(self, X)
        outputs = [self._outputs(X[chunk]) for chunk in chunks(len(X), self._predicted_rows)]
        return np.hstack(outputs)


class SelfTuningRegressor(RegressorMixin, SelfTuning):
    """A self-tuning estimator of a quantity, which it learns in standard deviations."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit and tune. Rows of one of the ``groups``, such as a school, are held out together."""
        X, y = checked_rows(self, X, y, y_numeric=True)
        rng = check_random_state(self.random_state)
        rows = self._divide(X, y[:, None].astype(float), sample_weight, groups, rng)
        self.target_centre_, self.target_scale_ = centre_and_scale(rows.Y.T, rows.weight)
        standardized = (rows.Y - self.target_centre_) / self.target_scale_
        self._learn(rows._replace(Y=standardized), rng)
        return self

    def predict(self, X: Any) -> Array:
        """The prediction for each row, in the outcome's own units."""
        standardized = self._checked_outputs(X)[0]
        return standardized * self.target_scale_ + self.target_centre_


class SelfTuningClassifier(ClassifierMixin, SelfTuning):
    """A self-tuning estimator of two or more classes, with an output for each."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit and tune. Rows of one of the ``groups``, such as a school, are held out together."""
        X, y = checked_rows(self, X, y)
        self.classes_, targets = class_targets(y)
        rng = check_random_state(self.random_state)
        rows = self._divide(X, targets, sample_weight, groups, rng)
        self._learn(rows, rng)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each class, in the order of ``classes_``."""
        return np.clip(self._checked_outputs(X).T, 0, 1)

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        codes = self._checked_outputs(X).argmax(axis=0)
        return self.classes_[codes]
