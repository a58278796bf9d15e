"""Checks on what an estimator's ``fit`` is given."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from pisalab.errors import InputError
from pisalab.network.layers import Array
from pisalab.normalize import is_plain_matrix, validated


def checked_rows(estimator: Any, X: Any, y: Any, reset: bool = True, **options: Any) -> Any:
    """``X`` and ``y`` as arrays. As in `validated`, plain ones skip scikit-learn's slow checks."""
    multi_output = options.get("multi_output", False)
    if _is_plain_target(y, multi_output) and is_plain_matrix(estimator, X) and len(y) == len(X):
        return validated(estimator, X, reset), y
    return validate_data(estimator, X, y, reset=reset, dtype=np.float64, **options)


def _is_plain_target(y: Any, multi_output: bool) -> bool:
    """Whether ``y`` is an array of finite numbers or truth values, in a shape that can be fitted."""
    if type(y) is not Array or y.dtype.kind not in "bif" or y.size == 0:
        return False
    has_usable_shape = y.ndim == 1 or (y.ndim == 2 and multi_output)
    return has_usable_shape and bool(np.isfinite(y).all())


def class_targets(y: Array) -> tuple[Array, Array]:
    """The classes, and a column of zeros and ones for each."""
    if y.dtype != bool:
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("A classifier needs at least two classes, and y has one class.")
    return classes, np.eye(len(classes))[codes]


def checked_weights(sample_weight: Any, X: Array) -> Array:
    """A weight for each row of ``X``, which is 1 if none were given."""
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
    """The group of each row of ``X``, or None if there are no groups."""
    if groups is None:
        return None
    if len(groups) != len(X):
        raise InputError(f"groups has {len(groups)} values, but there are {len(X)} rows.")
    return np.asarray(groups)
