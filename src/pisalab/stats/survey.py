"""Estimates and standard errors by PISA's rules: replicate weights, pooled over plausible values.

A *statistic* is a function of one plausible value's data and a matrix of weights (rows ×
weightings). It returns named arrays with a value for each weighting, the final weight's first.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pisalab.stats.metrics import variance

Array = np.ndarray
Z95 = 1.959963984540054


class Weightings(NamedTuple):
    """The final weight and its replicates. ``factor`` × Σ(tᵣ − t)² is the sampling variance."""

    weights: Array
    factor: float
    reach: float = Z95  # standard errors on each side of a 95% interval
    draws: int | None = None  # how many plausible values give the sampling variance; None is all


def fay(weight: Array, replicates: Array) -> Weightings:
    """Balanced repeated replication with Fay's factor 0.5. No replicates, no standard error."""
    count = replicates.shape[1]
    return Weightings(np.column_stack([weight, replicates]), 4 / count if count else np.nan)


def bootstrap(weight: Array, groups: Array, seed: int) -> Weightings:
    """Replicate weights that resample whole groups, numbered 0, 1, ... A large table gets fewer."""
    n, count = groups.max() + 1, 400 if len(groups) <= 50_000 else 80
    if n < 2:
        return Weightings(weight[:, None], np.nan)
    drawn = np.random.default_rng(seed).multinomial(n - 1, np.full(n, 1 / n), count) * n / (n - 1)
    weights = np.column_stack([weight, weight[:, None] * drawn.T[groups]])
    return Weightings(weights, 1 / count, stdtrit(n - 1, 0.975))


def pool(estimates: Array, variances: Array) -> tuple[float, float]:
    """Rubin's rules: the estimate and its standard error over the plausible values.

    >>> pool(np.array([500, 502, 504, 506, 508]), np.full(5, 4))
    (504.0, 4.0)
    """
    m = len(estimates)
    between = (1 + 1 / m) * np.var(estimates, ddof=1) if m > 1 else 0
    return float(np.mean(estimates)), float(np.sqrt(np.mean(variances) + between))


def estimate(
    statistic: Callable[[Any, Array], Mapping[Any, Array]],
    draws: Iterable[Any],
    weightings: Weightings,
) -> pd.DataFrame:
    """A row for each name that the statistic returns: ``statistic``, ``estimate`` and ``se``."""
    results = [statistic(draw, weightings.weights) for draw in draws]
    rows = []
    for name in results[0]:
        t = np.array([result[name] for result in results])
        sampling = weightings.factor * np.sum((t[:, 1:] - t[:, :1]) ** 2, axis=1)
        rows.append((name, *pool(t[:, 0], sampling[: weightings.draws])))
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
    draws = np.asarray(values, float).reshape(len(weight), -1).T
    table = estimate(
        lambda y, W: {"": np.array([statistic(y, w) for w in W.T])},
        draws,
        fay(np.asarray(weight, float), np.asarray(replicates, float)),
    )
    return float(table.estimate[0]), float(table.se[0])


def with_interval(table: pd.DataFrame, name: str = "estimate", reach: Any = Z95) -> pd.DataFrame:
    """The estimate under this name, followed by the ends of its 95% interval."""
    ends = {
        f"{name}_low": table.estimate - reach * table.se,
        f"{name}_high": table.estimate + reach * table.se,
    }
    return table.rename(columns={"estimate": name}).assign(**ends)


def tabulate(
    statistic: Callable[[Any, Array], Mapping[Any, Mapping[str, Array]]],
    draws: Iterable[Any],
    weightings: Weightings,
    keys: Sequence[str],
    se: Sequence[str] = (),
) -> pd.DataFrame:
    """A table from a statistic that returns ``{row: {column: values}}``, with each value's interval.

    ``keys`` name the parts of a row's key. The columns in ``se`` get their standard error too.
    """
    with np.errstate(divide="ignore", invalid="ignore"):  # a replicate may miss a rare category
        table = estimate(lambda draw, W: cells(statistic(draw, W)), draws, weightings)
    return widen(with_interval(table, reach=weightings.reach), keys, se)


def cells(rows: Mapping[Any, Mapping[str, Array]]) -> dict[tuple[Any, str], Array]:
    return {(row, column): t for row in rows for column, t in rows[row].items()}


def widen(table: pd.DataFrame, keys: Sequence[str], se: Sequence[str] = ()) -> pd.DataFrame:
    """From a row for each of the `cells` back to rows and columns."""
    rows: dict[Any, dict] = {}
    for cell in table.itertuples():
        key, column = cell.statistic
        row = rows.setdefault(key, dict(zip(keys, key if len(keys) > 1 else [key])))
        row |= {column: cell.estimate, f"{column}_low": cell.estimate_low}
        row |= {f"{column}_high": cell.estimate_high}
        if column in se:
            row |= {
                f"{column}_{name}": getattr(cell, name) for name in ("se", "df") if name in table
            }
    return pd.DataFrame(rows.values(), columns=None if rows else keys)


def percentiles(y: Array, weights: Array, shares: Any) -> Array:
    """The smallest values whose cumulative weight reaches each share (shares × weightings).

    Running sums are slow, so they go over blocks of rows, and then through the one block that counts.
    """
    order, size, each = np.argsort(y), 64, np.arange(weights.shape[1])
    blocks = np.pad(weights[order], [(0, -len(y) % size), (0, 0)]).reshape(-1, size, len(each))
    reached = (sums := blocks.sum(axis=1)).cumsum(axis=0)
    goals = np.outer(np.array(shares) - 1e-12, reached[-1])
    block = (reached[:, None] < goals).sum(axis=0)
    left = goals - (reached - sums)[block, each]
    row = (blocks[block, :, each].cumsum(axis=-1) < left[:, :, None]).sum(axis=-1)
    return y[order][block * size + row]


def standard_deviation(y: Array, weights: Array) -> Array:
    return np.sqrt(variance(y, weights))
