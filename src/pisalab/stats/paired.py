"""Means over repeats, and comparisons of learners that were given the same samples and seeds."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

#: A difference below this is too small to matter: 0.01 of r2, or one point of accuracy.
MARGIN = 0.01
FEWEST_REPEATS = 30  # for a verdict on a sweep
# An interval ends where the possible values do.
_RANGES: dict[str, tuple[float, float]] = {"accuracy": (0, 1), "auc": (0, 1)} | dict.fromkeys(
    ["r2", "network", "regression", "training", "test"], (-np.inf, 1)
)
_RANGES |= dict.fromkeys(["mse", "epochs", "epochs_needed", "cost"], (0, np.inf))


def mean_interval(frame: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """The mean of each value within each group, with its 95% t interval as ``_low`` and ``_high``."""
    groups = frame.groupby(by, sort=False)[values]
    mean, half = groups.mean(), groups.sem() * stats.t.ppf(0.975, groups.count() - 1)
    ends = {"": mean, "_low": mean - half, "_high": mean + half}
    columns = {name + end: table[name] for name in values for end, table in ends.items()}
    for name in _RANGES.keys() & values:
        for end in ends:
            columns[name + end] = columns[name + end].clip(*_RANGES[name])
    return pd.DataFrame(columns).reset_index()


def compare(scores: pd.DataFrame, pairs: Iterable[tuple], margin: float = MARGIN) -> pd.DataFrame:
    """Compare pairs of columns of ``scores``, which has a row for each repeat; higher is better.

    A pair is ``equivalent`` when its 90% interval lies inside ±margin, else ``better`` or
    ``worse`` when its 95% interval excludes 0, else ``undecided``. Both decisions are made by
    p-values that Holm's method adjusts over the pairs; the intervals shown are unadjusted.
    """
    rows = [(a, b, *_t_tests((scores[a] - scores[b]).dropna(), margin)) for a, b in pairs]
    columns = ["first", "second", "repeats", "difference", "difference_low", "difference_high"]
    table = pd.DataFrame(rows, columns=[*columns, "p", "equivalence_p"])
    table["p"], table["equivalence_p"] = holm(table.p), holm(table.equivalence_p)
    different = table.p < 0.05
    cases = [table.equivalence_p < 0.05, different & (table.difference > 0), different]
    return table.assign(verdict=np.select(cases, ["equivalent", "better", "worse"], "undecided"))


def _t_tests(d: pd.Series, margin: float) -> tuple[float, ...]:
    n, mean = len(d), d.mean()
    if n < 2:
        return n, mean, np.nan, np.nan, np.nan, np.nan
    se, t = max(d.sem(), 1e-150), stats.t(n - 1)
    half = t.ppf(0.975) * se
    return (
        n,
        mean,
        mean - half,
        mean + half,
        2 * t.sf(abs(mean) / se),
        t.sf((margin - abs(mean)) / se),
    )


def verdict(row: pd.Series, column: str, margin: float = MARGIN) -> str:
    """The same four readings of one estimate, from its normal 95% interval in ``_low`` and ``_high``."""
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if abs(value) + (high - low) / 2 * stats.norm.ppf(0.95) / stats.norm.ppf(0.975) < margin:
        return "equivalent"
    return "better" if low > 0 else "worse" if high < 0 else "undecided"


def holm(p: Iterable[float]) -> np.ndarray:
    """Holm's adjustment. A missing p-value counts as a test, and stays missing."""
    values = np.fromiter(p, float)
    order = np.argsort(values)
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def two_proportions(
    first: float, n_first: int, second: float, n_second: int
) -> tuple[float, float]:
    """The pooled z test of two independent proportions: z and its two-sided p."""
    pooled = (first * n_first + second * n_second) / (n_first + n_second)
    z = (first - second) / np.sqrt(pooled * (1 - pooled) * (1 / n_first + 1 / n_second))
    return z, 2 * stats.norm.sf(np.abs(z))
