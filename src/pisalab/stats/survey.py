"""Estimates and standard errors by PISA's rules: replicate weights, pooled over plausible values.

A *statistic* is a function of one plausible value's data and a matrix of weights, which has a row
for each student and a column for each weighting. It returns named arrays with a value for each
weighting, the final weight's first. One matrix product thus does the work of 81 analyses.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pisalab.stats.intervals import interval_table
from pisalab.stats.metrics import variance

Array = np.ndarray
#: Returns ``{name: values}``.
Statistic = Callable[[Any, Array], Mapping[Any, Array]]
#: Returns ``{row: {column: values}}``.
TableStatistic = Callable[[Any, Array], Mapping[Any, Mapping[str, Array]]]

RESAMPLES = 400
LARGE_TABLE = 50_000  # rows
RESAMPLES_OF_LARGE_TABLE = 80
BLOCK = 64  # rows, in the search for a percentile


class Weightings(NamedTuple):
    """The final weight and its replicates. ``factor`` × Σ(tᵣ − t)² is the sampling variance."""

    weights: Array
    factor: float
    df: float = np.inf  # of Student's t, for an interval
    n_variances: int | None = (
        None  # the plausible values that give the sampling variance; None is all
    )


def fay(weight: Array, replicates: Array) -> Weightings:
    """Balanced repeated replication with Fay's factor 0.5. No replicates, no standard error."""
    count = replicates.shape[1]
    factor = 4 / count if count else np.nan
    return Weightings(np.column_stack([weight, replicates]), factor)


def bootstrap(weight: Array, groups: Array, seed: int) -> Weightings:
    """Replicate weights that resample whole groups, which are numbered 0, 1, 2 and so on.

    Each resample draws n − 1 of the n groups (Rao and Wu 1988). A large table gets fewer resamples.
    """
    n = groups.max() + 1
    if n < 2:
        return Weightings(weight[:, None], np.nan)
    count = RESAMPLES if len(groups) <= LARGE_TABLE else RESAMPLES_OF_LARGE_TABLE
    rng = np.random.default_rng(seed)
    times_drawn = rng.multinomial(n - 1, np.full(n, 1 / n), count)
    weights = reweighted(weight, groups, times_drawn.T * n / (n - 1))
    return Weightings(weights, 1 / count, df=n - 1)


def reweighted(weight: Array, groups: Array, multipliers: Array) -> Array:
    """The weight, and then the same times each column of ``multipliers``, whose rows are groups."""
    with_ones = np.column_stack([np.ones(len(multipliers)), multipliers])
    weights = with_ones[groups]
    weights *= weight[:, None]
    return weights


def sampling_variance(values: Array, factor: float) -> Array:
    """``factor`` × Σ(tᵣ − t)². The last axis of ``values`` holds t, and then each replicate's tᵣ."""
    deviations = values[..., 1:] - values[..., :1]
    return factor * np.sum(deviations**2, axis=-1)


def imputation_variance(estimates: Array) -> Array:
    """(1 + 1/M) times the variance of the estimates of M plausible values, which are the first axis."""
    count = len(estimates)
    if count == 1:
        return np.zeros_like(estimates[0], float)
    return (1 + 1 / count) * np.var(estimates, axis=0, ddof=1)


def pool(estimates: Array, variances: Array) -> tuple[float, float]:
    """Rubin's rules: the estimate and its standard error over the plausible values.

    >>> pool(np.array([500, 502, 504, 506, 508]), np.full(5, 4))
    (504.0, 4.0)
    """
    total_variance = np.mean(variances) + imputation_variance(estimates)
    return float(np.mean(estimates)), float(np.sqrt(total_variance))


def estimate(
    statistic: Statistic, plausible_values: Iterable[Any], weightings: Weightings
) -> pd.DataFrame:
    """A row for each name that the statistic returns: ``statistic``, ``estimate`` and ``se``."""
    results = [statistic(data, weightings.weights) for data in plausible_values]
    rows = []
    for name in results[0]:
        values = np.array([result[name] for result in results])
        variances = sampling_variance(values, weightings.factor)
        rows.append((name, *pool(values[:, 0], variances[: weightings.n_variances])))
    return pd.DataFrame(rows, columns=["statistic", "estimate", "se"])


def survey_estimate(
    statistic: Callable[[Array, Array], float], values: Any, weight: Any, replicates: Any
) -> tuple[float, float]:
    """The estimate and standard error of any ``statistic(values, weights)``.

    ``values`` has a column for each plausible value, and ``replicates`` one for each of Fay's
    replicate weights.

    >>> replicates = np.tile([[1.5, 0.5], [0.5, 1.5]], 40)
    >>> survey_estimate(lambda y, w: y @ w / w.sum(), [498, 502], [1, 1], replicates)
    (500.0, 2.0)
    """

    def under_each_weighting(y: Array, weights: Array) -> dict[str, Array]:
        return {"value": np.array([statistic(y, column) for column in weights.T])}

    plausible_values = np.asarray(values, float).reshape(len(weight), -1).T
    weightings = fay(np.asarray(weight, float), np.asarray(replicates, float))
    row = estimate(under_each_weighting, plausible_values, weightings).iloc[0]
    return float(row.estimate), float(row.se)


def tabulate(
    statistic: TableStatistic,
    plausible_values: Iterable[Any],
    weightings: Weightings,
    keys: Sequence[str],
    se: Sequence[str] = (),
) -> pd.DataFrame:
    """The `interval_table` of a statistic that returns ``{row: {column: values}}``.

    >>> from pisalab.stats.metrics import average
    >>> def means(y, W):
    ...     return {"score": {"mean": average(y, W)}}
    >>> weightings = fay(np.ones(2), np.tile([[1.5, 0.5], [0.5, 1.5]], 40))
    >>> tabulate(means, [np.array([498, 502])], weightings, ["variable"]).round(1)
      variable   mean  mean_low  mean_high
    0    score  500.0     496.1      503.9
    """
    with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare category
        estimates = estimate(by_cell(statistic), plausible_values, weightings)
    return interval_table(estimates.assign(df=weightings.df), keys, se)


def by_cell(statistic: TableStatistic) -> Statistic:
    """The same statistic, with each cell of its table under the name ``(row, column)``."""

    def cells(data: Any, weights: Array) -> dict[tuple[Any, str], Array]:
        rows = statistic(data, weights)
        return {(row, column): rows[row][column] for row in rows for column in rows[row]}

    return cells


def percentiles(y: Array, weights: Array, shares: Any) -> Array:
    """The smallest values whose cumulative weight reaches each share, as shares × weightings.

    Running sums are slow, so they go over blocks of rows, and then through the one block that counts.
    """
    order = np.argsort(y)
    each_weighting = np.arange(weights.shape[1])
    padded = np.pad(weights[order], [(0, -len(y) % BLOCK), (0, 0)])
    blocks = padded.reshape(-1, BLOCK, weights.shape[1])
    block_weights = blocks.sum(axis=1)
    cumulative = block_weights.cumsum(axis=0)
    goals = np.outer(np.array(shares) - 1e-12, cumulative[-1])
    block = (cumulative[:, None] < goals).sum(axis=0)
    remaining = goals - (cumulative - block_weights)[block, each_weighting]
    within_block = blocks[block, :, each_weighting].cumsum(axis=-1)
    row = (within_block < remaining[:, :, None]).sum(axis=-1)
    return y[order][block * BLOCK + row]


def standard_deviation(y: Array, weights: Array) -> Array:
    """The weighted SD, with the sum of the weights as its divisor."""
    return np.sqrt(variance(y, weights))
