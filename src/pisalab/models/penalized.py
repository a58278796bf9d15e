"""Regression with a penalty on its coefficients, which many predictors call for: ridge and lasso."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression

from pisalab.models.marginals import centre_and_scale
from pisalab.models.parts import Rows
from pisalab.models.ridge import best_ridge, ridge_predictions
from pisalab.models.search import Search, row_for_each_class
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

LASSO_PENALTIES = 0.5 ** np.arange(1, 14)
LASSO_TOLERANCE = 1e-3
LOGISTIC_TOLERANCE = 1e-2  # of the change in the coefficients, as a share of the largest
MOST_PASSES = 5000


@dataclass(eq=False, repr=False)
class BaseRidge(SelfTuning):
    """Ridge regression on a matrix of targets. See `TunedRidge`."""

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.centre_, self.scale_ = centre_and_scale(rows.X, rows.weight)
        ridge = best_ridge((rows.X - self.centre_) / self.scale_, rows)
        self.penalty_ = ridge.penalty
        self.coefficients_ = ridge.coefficients

    def _outputs(self, X: Array) -> Array:
        return ridge_predictions(self.coefficients_, (X - self.centre_) / self.scale_)


class TunedRidge(SelfTuningRegressor, BaseRidge):
    """Linear regression on standardized inputs, with a penalty on the squared coefficients.

    The penalty is chosen on held-out fifths of the ``groups`` given to `fit`, and is kept in
    ``penalty_``. The coefficients are the mean of the five fits.

    Parameters
    ----------
    random_state : the seed of the fifths.

    >>> x = np.arange(100.0)[:, None]
    >>> TunedRidge().fit(x, 3 + 2 * x[:, 0]).predict([[10]]).round(1)
    array([23.])
    """


class TunedRidgeClassifier(SelfTuningClassifier, BaseRidge):
    """`TunedRidge` as logistic regression, for two or more classes."""


@dataclass(eq=False, repr=False)
class BaseLasso(Search):
    """The lasso on a matrix of targets. See `TunedLasso`."""

    def _candidates(self, rows: Rows) -> list[dict[str, Any]]:
        return [{"penalty": float(penalty)} for penalty in LASSO_PENALTIES]

    def _fit_one(self, rows: Rows, setting: dict[str, Any], seed: int) -> Any:
        if not rows.is_classification:
            lasso = Lasso(
                setting["penalty"], precompute=True, tol=LASSO_TOLERANCE, max_iter=MOST_PASSES
            )
            return lasso.fit(rows.X, rows.Y[0], rows.weight)
        logistic = LogisticRegression(
            C=1 / (setting["penalty"] * rows.weight.sum()),
            l1_ratio=1,
            solver="saga",
            tol=LOGISTIC_TOLERANCE,
            max_iter=MOST_PASSES,
            random_state=seed,
        )
        return logistic.fit(*row_for_each_class(rows))

    def _predict_one(self, model: Any, X: Array) -> Array:
        if isinstance(model, Lasso):
            return model.predict(X)[None]
        return model.predict_proba(X).T


class TunedLasso(SelfTuningRegressor, BaseLasso):
    """scikit-learn's lasso on standardized inputs, which sets the weakest coefficients to zero.

    The penalty is chosen on held-out fifths of the ``groups`` given to `fit`. It is kept in
    ``setting_``, and the fitted lasso in ``model_``.

    Parameters
    ----------
    random_state : the seed of the fifths.
    """


class TunedLassoClassifier(SelfTuningClassifier, BaseLasso):
    """`TunedLasso` as logistic regression, for two or more classes."""
