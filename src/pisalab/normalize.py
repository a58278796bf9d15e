"""The eight normalization methods, as scikit-learn transformers.

Each is learned per column from the rows given to ``fit``, and none clips new values.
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
_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class ZeroMedian(InputError):
    """Median normalization cannot be applied to a column."""


def validated(estimator: Any, X: Any, reset: bool = False, **options: Any) -> Array:
    """scikit-learn's ``validate_data``, which a plain matrix skips: it takes as long as an epoch."""
    if is_plain(estimator, X) and (reset or X.shape[1] == vars(estimator).get("n_features_in_")):
        estimator.n_features_in_ = X.shape[1]
        return X
    if not reset:
        check_is_fitted(estimator)
    return validate_data(estimator, X, reset=reset, **{"dtype": np.float64} | options)


def is_plain(estimator: Any, X: Any) -> bool:
    """Whether these are finite floats in rows and columns, for an estimator that knows no names."""
    is_matrix = type(X) is Array and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return is_matrix and "feature_names_in_" not in vars(estimator) and bool(np.isfinite(X).all())


class Normalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """(x − ``centre_``) / ``divisor_`` in each column. In this base class they are 0 and 1."""

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = np.ascontiguousarray(validated(self, X, reset=True, **_NUMBERS).T)
        centre, divisor = self._line(columns)
        self.centre_, self.divisor_ = (
            np.zeros(len(columns)) + centre,
            np.zeros(len(columns)) + divisor,
        )
        return self

    def transform(self, X: Any) -> Array:
        return (validated(self, X, **_NUMBERS) - self.centre_) / self.divisor_

    def inverse_transform(self, X: Any) -> Array:
        if not (is_plain(self, X) and hasattr(self, "divisor_")):
            check_is_fitted(self)
            X = check_array(X, **_NUMBERS)
        return X * self.divisor_ + self.centre_

    def _line(self, columns: Array) -> tuple[Any, Any]:
        return 0, 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ZScore(Normalizer):
    """(x − mean) / SD, with n as the SD's divisor. A constant becomes 0."""

    def _line(self, columns: Array) -> tuple[Any, Any]:
        known: Any = ~gaps if (gaps := np.isnan(columns)).any() else True
        mean, sd = columns.mean(axis=1, where=known), columns.std(axis=1, where=known)
        return mean, np.where(sd > 1e-14 * np.abs(mean), sd, 1.0)


class MinMax(Normalizer):
    """The lowest and the highest value go to the ends of ``feature_range``."""

    def __init__(self, feature_range: tuple[float, float] = (0, 1)) -> None:
        self.feature_range = feature_range

    def _line(self, columns: Array) -> tuple[Any, Any]:
        start, end = self.feature_range
        if not start < end:
            raise InputError(f"feature_range must rise, and {self.feature_range} does not.")
        low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
        divisor = np.where(high - low > 1e-14 * np.abs(high), high - low, 1.0) / (end - start)
        return low - start * divisor, divisor


class Median(Normalizer):
    """x / median. A median of 0 is an error, except in a column of zeros, which stays as it is."""

    def _line(self, columns: Array) -> tuple[Any, Any]:
        median = (np.nanmedian if np.isnan(columns).any() else np.median)(columns, axis=1)
        if (undefined := (median == 0) & (_largest(columns) > 0)).any():
            names = getattr(self, "feature_names_in_", np.arange(len(columns)))[undefined]
            raise ZeroMedian(
                f"Median normalization cannot divide by the median of column {names[0]}, "
                "which is 0. Choose another method."
            )
        return 0, np.where(median == 0, 1.0, median)


class Decimal(Normalizer):
    """x / 10^j, with the smallest j that puts every magnitude below 1.

    >>> Decimal().fit_transform([[-10], [201], [701]]).ravel().tolist()
    [-0.01, 0.201, 0.701]
    """

    def _line(self, columns: Array) -> tuple[Any, Any]:
        largest = _largest(columns)
        power = 10.0 ** np.floor(np.log10(np.where(largest > 0, largest, 1.0)))
        return 0, np.where(largest < power, power, 10 * power)  # log10 rounds 999.99... up to 3


class Sigmoid(ZScore):
    """The logistic function of the z-score. Of raw scores it would give only zeros and ones."""

    def transform(self, X: Any) -> Array:
        return expit(super().transform(X))

    def inverse_transform(self, X: Any) -> Array:
        tiny = np.finfo(float).eps
        return super().inverse_transform(logit(np.clip(X, tiny, 1 - tiny)))


def _largest(columns: Array) -> Array:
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
    """An unfitted transformer with ``inverse_transform``; min-max takes any ``feature_range``.

    >>> make_normalizer("minmax").fit([[0], [10]]).transform([[1000]]).item()
    100.0
    """
    choose("normalizer", name, NORMALIZERS)
    return NORMALIZERS[name](**options)


def usable_methods(values: Any, asked: Sequence[str] = ()) -> list[str]:
    """The methods asked for, or else all that suit these columns: a median of 0 rules one out."""
    methods = list(dict.fromkeys(asked or NORMALIZERS))
    try:
        if "median" in methods and np.size(values):
            Median().fit(values)
    except ZeroMedian:
        if asked:
            raise
        methods.remove("median")
    return methods
