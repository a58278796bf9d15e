"""Finding the columns that give the outcome away: its copies, and what is computed from it."""

import numpy as np
from threadpoolctl import threadpool_limits

from pisalab.datasets.sample import FEWEST_SHOWN

Array = np.ndarray
#: A predictor whose correlation with the outcome is above this is a copy of it.
COPY_CORRELATION = 0.999
FEWEST_ROWS_TO_JUDGE = 10
FEWEST_GROUPS_TO_JUDGE = 5
#: In fewer rows, a column might keep the order of the outcome by chance.
FEWEST_ROWS_FOR_ORDER = 20
#: In an exact formula, a column with a smaller standardized coefficient plays no part.
SMALLEST_PART = 0.02
#: A smaller variance, as a share of the mean square, is only an error of rounding.
ROUNDING = 1e-9


@threadpool_limits.wrap(1)  # on a busy computer, threads would wait for each other at every block
def are_copies(X: Array, outcomes: Array) -> Array:
    """For each column of X, whether it is all but a straight line of any column of ``outcomes``.

    Each column is judged on the rows that it has. A constant copies nothing.

    >>> y = np.arange(12.0)
    >>> are_copies(np.column_stack([5 - 2 * y, y % 3]), y[:, None]).tolist()
    [True, False]
    """
    is_present = ~np.isnan(X)
    counts = is_present.sum(axis=0)
    divisor = np.maximum(counts, 1)
    means = np.where(is_present, X, 0).sum(axis=0) / divisor
    deviations = np.where(is_present, X - means, 0)
    x_squares = (deviations**2).sum(axis=0)

    centred = outcomes - outcomes.mean(axis=0)
    presence = is_present.astype(float)
    raw_squares = (centred**2).T @ presence  # outcomes × columns, as the next two are
    y_squares = raw_squares - (centred.T @ presence) ** 2 / divisor
    products = centred.T @ deviations
    is_line = products**2 > COPY_CORRELATION**2 * x_squares * y_squares
    varies = y_squares > ROUNDING * raw_squares
    return (is_line & varies).any(axis=0) & (counts >= FEWEST_ROWS_TO_JUDGE)


def are_group_means(X: Array, outcomes: Array, groups: Array, weight: Array) -> Array:
    """For each column of X, whether it copies the groups' means of an outcome, weighted or not."""
    means = []
    for weights in (np.ones(len(outcomes)), weight):
        totals = np.bincount(groups, weights)
        means += [np.bincount(groups, weights * y) / totals for y in outcomes.T]
    is_copy = are_copies(X, np.column_stack(means)[groups])
    for place in np.flatnonzero(is_copy):
        with_value = groups[~np.isnan(X[:, place])]
        is_copy[place] = len(np.unique(with_value)) >= FEWEST_GROUPS_TO_JUDGE
    return is_copy


def follow_from(X: Array, y: Array) -> Array:
    """For each column of X, whether y alone decides it, as it does its rank, a grade or a pass.

    >>> y = np.arange(30.0)
    >>> follow_from(np.column_stack([y >= 12, np.sqrt(y), y % 2]), y).tolist()
    [True, True, False]
    """
    order = np.argsort(y)
    sorted_y = y[order]
    return np.array([_follows(x[order], sorted_y) for x in X.T], bool)


def _follows(x: Array, sorted_y: Array) -> bool:
    is_present = ~np.isnan(x) & ~np.isnan(sorted_y)
    x = x[is_present]
    if len(x) < FEWEST_ROWS_FOR_ORDER:
        return False
    steps = np.diff(x)
    changes = steps != 0
    if (changes & (np.diff(sorted_y[is_present]) == 0)).any():
        return False
    _, counts = np.unique(x, return_counts=True)
    if len(x) - counts.max() < FEWEST_SHOWN:
        return False
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    # Bands may be coded in any order, but each value then holds one unbroken stretch of y.
    is_banded = changes.sum() == len(counts) - 1 and len(counts) <= len(x) / FEWEST_SHOWN
    return bool(is_monotone or is_banded)


def parts_of_formula(X: Array, y: Array) -> Array:
    """For each column of X, whether it is in a sum that gives y exactly, as total − reading may.

    Only complete rows count, and there must be far more of them than columns.
    """
    is_complete = ~np.isnan(X).any(axis=1)
    no_parts = np.zeros(X.shape[1], bool)
    if is_complete.sum() < 2 * X.shape[1] + FEWEST_ROWS_TO_JUDGE:
        return no_parts
    columns = np.column_stack([X, y])[is_complete]
    columns -= columns.mean(axis=0)
    deviations = columns.std(axis=0)
    if deviations[-1] == 0:
        return no_parts
    columns /= np.where(deviations > 0, deviations, 1)
    coefficients = np.linalg.lstsq(columns[:, :-1], columns[:, -1])[0]
    residuals = columns[:, -1] - columns[:, :-1] @ coefficients
    if residuals.var() > 1 - COPY_CORRELATION**2:
        return no_parts
    return np.abs(coefficients) > SMALLEST_PART
