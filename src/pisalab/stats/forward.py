"""Forward selection for linear regression, worked out on the matrix of cross-products."""

import numpy as np

Array = np.ndarray
#: Added to the diagonal of standardized cross-products, so that repeated columns can be solved.
JITTER = 1e-8


def forward_selection(X: Array, Y: Array, weight: Array, blocks: Array, count: int) -> list[int]:
    """The ``count`` blocks of columns that predict ``Y`` best, in the order in which they enter.

    ``blocks`` numbers the columns of ``X``; those with one number, such as a category's dummies,
    enter together. Each step takes the block that lowers Mallows's Cp most: its fall in the
    weighted squared error, less twice the error variance for each of its columns.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> forward_selection(X, X[:, [2]] + 0.5 * X[:, [0]], np.ones(50), np.arange(4), 2)
    [2, 0]
    """
    products = _cross_products(X, Y, weight)
    outcomes = np.arange(X.shape[1], len(products))
    remaining = {int(block): np.flatnonzero(blocks == block) for block in np.unique(blocks)}
    chosen: list[int] = []
    while remaining and len(chosen) < count:
        error_variance = products[outcomes, outcomes].sum() / len(X)
        falls = _falls_in_error(products, remaining, outcomes)
        penalty = {block: 2 * error_variance * len(remaining[block]) for block in remaining}
        best = max(falls, key=lambda block: falls[block] - penalty[block])
        chosen.append(best)
        products = _partialled_out(products, remaining.pop(best))
    return chosen


def _cross_products(X: Array, Y: Array, weight: Array) -> Array:
    """The weighted covariances of the columns of X, which are standardized, and then of Y."""
    share = weight / weight.sum()
    columns = np.hstack([X, Y], dtype=float)
    columns -= share @ columns
    columns *= np.sqrt(share)[:, None]
    products = columns.T @ columns
    scale = np.sqrt(products.diagonal())
    scale[X.shape[1] :] = 1
    scale[: X.shape[1]][np.ptp(X, axis=0) == 0] = np.inf  # a constant explains nothing
    return products / np.outer(scale, scale)


def _falls_in_error(products: Array, blocks: dict[int, Array], outcomes: Array) -> dict[int, float]:
    """For each block B, the error that it would remove: the trace of S_yB S_BB⁻¹ S_By."""
    falls: dict[int, float] = {}
    for size in {len(columns) for columns in blocks.values()}:  # blocks of one size go together
        names = [block for block, columns in blocks.items() if len(columns) == size]
        columns = np.array([blocks[block] for block in names])
        within = products[columns[:, :, None], columns[:, None, :]] + JITTER * np.eye(size)
        with_outcomes = products[columns[:, :, None], outcomes]
        coefficients = np.linalg.solve(within, with_outcomes)
        falls.update(zip(names, (coefficients * with_outcomes).sum(axis=(1, 2))))
    return falls


def _partialled_out(products: Array, columns: Array) -> Array:
    """The cross-products of what is left of every column, once these have predicted it."""
    within = products[np.ix_(columns, columns)] + JITTER * np.eye(len(columns))
    return products - products[:, columns] @ np.linalg.solve(within, products[columns])
