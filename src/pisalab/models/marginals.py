"""What the self-tuning estimators learn from each column alone: its centre, scale and quantiles."""

import numpy as np

from pisalab.network.layers import Array


def centre_and_scale(X: Array, weight: Array) -> tuple[Array, Array]:
    """Each column's weighted mean and standard deviation, to standardize it with.

    A two-valued column's scale is half its range, even if one value is rare. A constant's is 1.
    """
    centre = np.average(X, axis=0, weights=weight)
    variance = np.average((X - centre) ** 2, axis=0, weights=weight)
    half_range = np.ptp(X, axis=0) / 2
    scale = np.where(is_quantity(X), np.sqrt(variance), half_range)
    return centre, np.where(scale > 0, scale, 1.0)


def is_quantity(X: Array) -> Array:
    """True for each column with more than two values."""
    between_extremes = (X.min(axis=0) < X) & (X.max(axis=0) > X)
    return between_extremes.any(axis=0)


def quantile_cuts(X: Array, pieces: int) -> list[Array]:
    """For each column, the distinct values that cut it into at most so many equally full pieces.

    They include its lowest and its highest value.
    """
    shares = np.linspace(0, 1, pieces + 1)
    quantiles = np.quantile(X, shares, axis=0, method="inverted_cdf")
    return [np.unique(column) for column in quantiles.T]
