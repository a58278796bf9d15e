"""Checks on what an estimator's ``fit`` is given."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from pisalab.errors import InputError
from pisalab.network.layers import Array
from pisalab.normalize import is_plain, validated


def checked_rows(estimator: Any, X: Any, y: Any, reset: bool = True, **options: Any) -> Any:
    """``X`` and ``y`` as arrays. As in `validated`, plain ones skip scikit-learn's slow checks."""
    is_numbers = type(y) is Array and y.dtype.kind in "bif" and y.size
    fits = is_numbers and (y.ndim == 1 or (y.ndim == 2 and options.get("multi_output")))
    if fits and is_plain(estimator, X) and len(y) == len(X) and np.isfinite(y).all():
        return validated(estimator, X, reset), y
    return validate_data(estimator, X, y, reset=reset, dtype=np.float64, **options)


def class_targets(y: Array) -> tuple[Array, Array]:
    """The classes, and a column of zeros and ones for each."""
    if y.dtype != bool:
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("A classifier needs at least two classes, and y has one class.")
    return classes, np.eye(len(classes))[codes]


def checked_weights(sample_weight: Any, X: Array) -> Array:
    if sample_weight is None:
        return np.ones(len(X))
    weight = np.asarray(sample_weight, float)
    if weight.shape != (len(X),):
        raise InputError(f"sample_weight has shape {weight.shape}, but there are {len(X)} rows.")
    if not (weight.min() >= 0 and 0 < weight.max() < np.inf):
        raise InputError(
            "sample_weight must be finite and not negative, and not all weights may be zero."
        )
    return weight


def checked_groups(groups: Any, X: Array) -> Array | None:
    if groups is not None and len(groups) != len(X):
        raise InputError(f"groups has {len(groups)} values, but there are {len(X)} rows.")
    return None if groups is None else np.asarray(groups)
