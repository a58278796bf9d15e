"""The eight normalization methods, as scikit-learn transformers.

Each is learned per column from the rows given to ``fit``, and none clips new values. Missing values
are ignored in fitting, and stay missing.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pisalab.errors import InputError, choose

Array = np.ndarray
#: A column is constant if it varies by less than this share of its size, which is rounding error.
ROUNDING = 1e-14


class ZeroMedian(InputError):
    """Median normalization cannot be applied to a column."""


def validated(estimator: Any, X: Any, reset: bool = False, **options: Any) -> Array:
    """``X`` as a matrix of floats, checked by scikit-learn's ``validate_data``.

    With ``reset`` the estimator records the columns, and without it they must be the recorded ones.
    A plain matrix skips scikit-learn's checks, which take as long as an epoch of training.
    """
    if is_plain_matrix(estimator, X):
        n_columns = X.shape[1]
        if reset or n_columns == getattr(estimator, "n_features_in_", None):
            estimator.n_features_in_ = n_columns
            return X
    if not reset:
        check_is_fitted(estimator)
    return validate_data(estimator, X, reset=reset, dtype=np.float64, **options)


def is_plain_matrix(estimator: Any, X: Any) -> bool:
    """Whether ``X`` is an array of finite floats, and the estimator expects no column names."""
    is_matrix = type(X) is Array and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if not is_matrix or hasattr(estimator, "feature_names_in_"):
        return False
    return bool(np.isfinite(X).all())


class Normalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """(x − ``centre_``) / ``divisor_`` in each column. In this base class they are 0 and 1."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's centre and divisor. ``y`` is ignored."""
        X = validated(self, X, reset=True, ensure_all_finite="allow-nan")
        columns = np.ascontiguousarray(X.T)
        centre, divisor = self._centre_and_divisor(columns)
        self.centre_ = np.zeros(len(columns)) + centre
        self.divisor_ = np.zeros(len(columns)) + divisor
        return self

    def transform(self, X: Any) -> Array:
        """The normalized values."""
        X = validated(self, X, ensure_all_finite="allow-nan")
        return (X - self.centre_) / self.divisor_

    def inverse_transform(self, X: Any) -> Array:
        """Normalized values back in their original units."""
        if not (is_plain_matrix(self, X) and hasattr(self, "divisor_")):
            check_is_fitted(self)
            X = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        return X * self.divisor_ + self.centre_

    def _centre_and_divisor(self, columns: Array) -> tuple[Any, Any]:
        """Each is one number for all columns or one for each. ``columns`` is X transposed."""
        return 0, 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ZScore(Normalizer):
    """(x − mean) / SD, with n as the SD's divisor. A constant becomes 0."""

    def _centre_and_divisor(self, columns: Array) -> tuple[Any, Any]:
        missing = np.isnan(columns)
        observed: Any = ~missing if missing.any() else True  # NumPy is faster without a mask
        mean = columns.mean(axis=1, where=observed)
        sd = columns.std(axis=1, where=observed)
        varies = sd > ROUNDING * np.abs(mean)
        return mean, np.where(varies, sd, 1.0)


class MinMax(Normalizer):
    """a + (b − a)(x − min) / (max − min), where ``feature_range`` is (a, b). A constant becomes a."""

    def __init__(self, feature_range: tuple[float, float] = (0, 1)) -> None:
        self.feature_range = feature_range

    def _centre_and_divisor(self, columns: Array) -> tuple[Any, Any]:
        start, end = self.feature_range
        if not start < end:
            raise InputError(f"feature_range must rise, and {self.feature_range} does not.")
        low = np.fmin.reduce(columns, axis=1)
        high = np.fmax.reduce(columns, axis=1)
        width = high - low
        varies = width > ROUNDING * np.abs(high)
        divisor = np.where(varies, width, 1.0) / (end - start)
        return low - start * divisor, divisor


class Median(Normalizer):
    """x / median. A median of 0 is an error, except in a column of zeros, which stays as it is."""

    def _centre_and_divisor(self, columns: Array) -> tuple[Any, Any]:
        has_missing = np.isnan(columns).any()  # without any, np.median is the faster
        median = np.nanmedian(columns, axis=1) if has_missing else np.median(columns, axis=1)
        undefined = (median == 0) & (_largest_magnitude(columns) > 0)
        if undefined.any():
            names = getattr(self, "feature_names_in_", np.arange(len(columns)))
            raise ZeroMedian(
                f"Median normalization cannot divide by the median of column {names[undefined][0]}, "
                "which is 0. Choose another method."
            )
        return 0, np.where(median == 0, 1.0, median)


class Decimal(Normalizer):
    """x / 10^j, with the smallest j that puts every magnitude below 1.

    >>> Decimal().fit_transform([[-10], [201], [701]]).ravel().tolist()
    [-0.01, 0.201, 0.701]
    """

    def _centre_and_divisor(self, columns: Array) -> tuple[Any, Any]:
        largest = _largest_magnitude(columns)
        exponent = np.floor(np.log10(np.where(largest > 0, largest, 1.0)))
        power = 10.0**exponent
        return 0, np.where(largest < power, power, 10 * power)  # log10 rounds 999.99... up to 3


class Sigmoid(ZScore):
    """1 / (1 + exp(−z)) of the z-score. Of raw scores it would give only zeros and ones."""

    def transform(self, X: Any) -> Array:
        """The normalized values, between 0 and 1."""
        return expit(super().transform(X))

    def inverse_transform(self, X: Any) -> Array:
        """Values back in their original units. Any beyond 0 or 1 are first moved just inside."""
        tiny = np.finfo(float).eps
        z = logit(np.clip(X, tiny, 1 - tiny))
        return super().inverse_transform(z)


def _largest_magnitude(columns: Array) -> Array:
    return np.fmax.reduce(np.abs(columns), axis=1)


NORMALIZERS: dict[str, Callable[..., Any]] = {
    "zscore": ZScore,
    "minmax": MinMax,
    "median": Median,
    "adjusted_minmax": partial(MinMax, feature_range=(0.1, 0.9)),
    "decimal": Decimal,
    "sigmoid": Sigmoid,
    "qnet": partial(MinMax, feature_range=(0.15, 0.85)),
    "none": Normalizer,
}


def make_normalizer(name: str, **options: Any) -> Any:
    """An unfitted transformer with ``inverse_transform``, by the name of its method.

    - ``zscore``: (x − mean) / SD.
    - ``minmax``, ``adjusted_minmax``, ``qnet``: the minimum and the maximum go to 0 and 1, to 0.1
      and 0.9, or to 0.15 and 0.85. Each takes any other ``feature_range``.
    - ``median``: x / median.
    - ``decimal``: x / 10^j, with the smallest j that puts every magnitude below 1.
    - ``sigmoid``: the logistic function of the z-score.
    - ``none``: x.

    >>> make_normalizer("minmax").fit([[0], [10]]).transform([[1000]]).item()
    100.0
    """
    choose("normalizer", name, NORMALIZERS)
    return NORMALIZERS[name](**options)


def usable_methods(values: Any, asked: Sequence[str] = ()) -> list[str]:
    """The methods asked for, or else all that suit these columns.

    A column with a median of 0 rules ``median`` out, and raises `ZeroMedian` if it was asked for.
    """
    methods = list(dict.fromkeys(asked or NORMALIZERS))
    if "median" not in methods or not np.size(values):
        return methods
    try:
        Median().fit(values)
    except ZeroMedian:
        if asked:
            raise
        methods.remove("median")
    return methods
