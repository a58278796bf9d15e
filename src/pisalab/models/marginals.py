"""What the self-tuning estimators learn from each column alone: its centre, scale and quantiles."""

import numpy as np

from pisalab.network.layers import Array

FEWEST_ROWS = 5  # that share a value, if a saved model is to hold it
MOST_ROUNDING_STEPS = 16  # in a column's range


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
    ranks = np.quantile(np.arange(len(X)), shares, method="inverted_cdf").astype(int)
    return [np.unique(np.sort(x)[ranks]) for x in X.T]  # sorting is faster than many quantiles


def with_rounded_ends(cuts: Array, x: Array) -> Array:
    """A column's cuts, with the first and the last moved outward unless five rows share them.

    A saved model holds its cuts, and a lowest or a highest value could point to one person. An end
    moves to the next multiple of a power of two that is 6% to 13% of the column's range.

    >>> with_rounded_ends(np.array([0, 50, 97.3]), np.array([0, 0, 0, 0, 0, 50, 97.3])).tolist()
    [0.0, 50.0, 104.0]
    """
    if len(cuts) == 1:
        return cuts
    step = 2 ** np.ceil(np.log2(np.ptp(cuts) / MOST_ROUNDING_STEPS))
    rounded = cuts.astype(float)
    if np.count_nonzero(x == cuts[0]) < FEWEST_ROWS:
        rounded[0] = (np.ceil(cuts[0] / step) - 1) * step
    if np.count_nonzero(x == cuts[-1]) < FEWEST_ROWS:
        rounded[-1] = (np.floor(cuts[-1] / step) + 1) * step
    return rounded
