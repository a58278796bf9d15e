"""The eight normalization methods, as scikit-learn transformers.

Each is learned per column from the rows given to ``fit``, and none clips new values.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pisalab.errors import InputError, suggest

_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class ZeroMedian(InputError):
    """Median normalization cannot be applied to a column."""


class Divider(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Divides each column by a number learned from it. That number is 1 in this base class."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.divisor_ = self._divisor(validate_data(self, X, **_NUMBERS))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **_NUMBERS) / self.divisor_

    def inverse_transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return check_array(X, **_NUMBERS) * self.divisor_

    def _divisor(self, X: np.ndarray) -> np.ndarray:
        return np.ones(X.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class MedianScaler(Divider):
    """x / median. A median of 0 is an error, except in a column of zeros, which stays as it is."""

    def _divisor(self, X: np.ndarray) -> np.ndarray:
        median = np.nanmedian(X, axis=0)
        undefined = (median == 0) & (np.nanmax(np.abs(X), axis=0) > 0)
        if undefined.any():
            names = getattr(self, "feature_names_in_", np.arange(X.shape[1]))[undefined]
            raise ZeroMedian(
                f"Median normalization cannot divide by the median of column {names[0]}, "
                "which is 0. Choose another method."
            )
        return np.where(median == 0, 1.0, median)


class DecimalScaler(Divider):
    """x / 10^j, with the smallest j that puts every magnitude below 1.

    >>> DecimalScaler().fit_transform([[-10], [201], [701]]).ravel().tolist()
    [-0.01, 0.201, 0.701]
    """

    def _divisor(self, X: np.ndarray) -> np.ndarray:
        largest = np.nanmax(np.abs(X), axis=0)
        power = 10.0 ** np.floor(np.log10(np.where(largest > 0, largest, 1.0)))
        return np.where(largest < power, power, 10 * power)  # log10 rounds 999.99... up to 3


class SigmoidScaler(StandardScaler):
    """The logistic function of the z-score. Of raw scores it would give only zeros and ones."""

    def transform(self, X: Any, copy: bool | None = None) -> np.ndarray:
        return expit(super().transform(X))

    def inverse_transform(self, X: Any, copy: bool | None = None) -> np.ndarray:
        tiny = np.finfo(float).eps
        return super().inverse_transform(logit(np.clip(X, tiny, 1 - tiny)))


NORMALIZERS: dict[str, Callable[..., Any]] = {
    "zscore": StandardScaler,
    "minmax": MinMaxScaler,
    "median": MedianScaler,
    "adjusted_minmax": partial(MinMaxScaler, feature_range=(0.1, 0.9)),
    "decimal": DecimalScaler,
    "sigmoid": SigmoidScaler,
    "qnet": partial(MinMaxScaler, feature_range=(0.15, 0.85)),
    "none": Divider,
}


def make_normalizer(name: str, **options: Any) -> Any:
    """An unfitted transformer with ``inverse_transform``; min-max takes any ``feature_range``.

    >>> make_normalizer("minmax").fit([[0], [10]]).transform([[1000]]).item()
    100.0
    """
    if name not in NORMALIZERS:
        raise InputError(
            f"There is no normalization method {name!r}.{suggest(str(name), NORMALIZERS)} "
            f"The methods are {', '.join(NORMALIZERS)}."
        )
    return NORMALIZERS[name](**options)


def usable_methods(values: Any, asked: Sequence[str] = ()) -> list[str]:
    """The methods asked for, or else all that suit these columns: a median of 0 rules one out."""
    methods = list(dict.fromkeys(asked or NORMALIZERS))
    try:
        if "median" in methods and np.size(values):
            MedianScaler().fit(values)
    except ZeroMedian:
        if asked:
            raise
        methods.remove("median")
    return methods
