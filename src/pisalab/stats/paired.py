"""Means over repeats, and comparisons of learners that were given the same samples and seeds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pisalab.stats.metrics import bounded

#: A difference below this is too small to matter: 0.01 of r2, or one point of accuracy.
MARGIN = 0.01
FEWEST_REPEATS = 30  # for a verdict on a sweep


def t_interval(values: Any, level: float = 0.95) -> tuple[float, float]:
    """The t interval of a mean over repeats. seaborn takes this as its ``errorbar``."""
    x = np.asarray(values, float)
    if len(x := x[~np.isnan(x)]) < 2:
        return np.nan, np.nan
    half = stdtrit(len(x) - 1, (1 + level) / 2) * x.std(ddof=1) / np.sqrt(len(x))
    return x.mean() - half, x.mean() + half


def spread(frame: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The median of a value over the repeats, with their central 95% as ``_low`` and ``_high``."""
    groups = frame.groupby(by, sort=False)[value]
    shares = {value: 0.5, f"{value}_low": 0.025, f"{value}_high": 0.975}
    return pd.DataFrame({name: groups.quantile(s) for name, s in shares.items()}).reset_index()


def place(printed: pd.DataFrame, runs: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Each row's ``printed`` value beside the spread of its runs, and whether that has ``covered`` it."""
    table = printed.merge(spread(runs, by, value), on=by)
    return table.assign(
        covered=table.printed.between(table[f"{value}_low"], table[f"{value}_high"])
    )


def mean_interval(frame: pd.DataFrame, by: list[str], values: list[str]) -> pd.DataFrame:
    """The mean of each value within each group, with its 95% t interval as ``_low`` and ``_high``."""
    groups = frame.groupby(by, sort=False)[values]
    mean, half = groups.mean(), groups.sem() * stdtrit(groups.count() - 1, 0.975)
    ends = {"": mean, "_low": mean - half, "_high": mean + half}
    columns = {name + end: table[name] for name in values for end, table in ends.items()}
    return bounded(pd.DataFrame(columns)).reset_index()


def compare(scores: pd.DataFrame, pairs: Iterable[tuple], margin: float = MARGIN) -> pd.DataFrame:
    """Compare pairs of columns of ``scores``, which has a row for each repeat; higher is better.

    A pair is ``equivalent`` when its 90% interval lies inside ±margin, else ``better`` or
    ``worse`` when its 95% interval excludes 0, else ``undecided``. Both decisions are made by
    p-values that Holm's method adjusts over the pairs; the intervals shown are unadjusted.
    """
    differences = {(a, b): (scores[a] - scores[b]).dropna() for a, b in pairs}
    rows = [(*pair, len(d), *_t_tests(d, margin)) for pair, d in differences.items()]
    columns = ["first", "second", "repeats", "difference", "difference_low", "difference_high"]
    table = pd.DataFrame(rows, columns=[*columns, "p", "equivalence_p"])
    table["p"], table["equivalence_p"] = holm(table.p), holm(table.equivalence_p)
    different = table.p < 0.05
    cases = [table.equivalence_p < 0.05, different & (table.difference > 0), different]
    return table.assign(verdict=np.select(cases, ["equivalent", "better", "worse"], "undecided"))


def against(fits: pd.DataFrame, reference: str, value: str, by: list[str]) -> pd.DataFrame:
    """`compare` each ``method`` with the reference, within each group of fits."""
    parts = {}
    for key, rows in fits.groupby(by):
        scores = rows.pivot(index="repeat", columns="method", values=value)
        table = compare(
            scores, [(name, reference) for name in rows.method.unique() if name != reference]
        )
        parts[key] = table if len(scores) >= FEWEST_REPEATS else table.assign(verdict="not tested")
    return pd.concat(parts, names=by).reset_index(by).reset_index(drop=True)


def _t_tests(d: pd.Series, margin: float) -> tuple[float, ...]:
    """The mean and its interval, and the p-values of a difference and of equivalence."""
    from statsmodels.stats.weightstats import DescrStatsW  # most runs need not wait for this

    if len(d) < 2:
        return d.mean(), np.nan, np.nan, np.nan, np.nan
    if not np.ptp(d):  # as when two models are the same one
        return *[d.mean()] * 3, float(d.mean() == 0), float(abs(d.mean()) >= margin)
    tests = DescrStatsW(d.to_numpy(float))
    return d.mean(), *t_interval(d), tests.ttest_mean()[1], tests.ttost_mean(-margin, margin)[0]


def verdict(row: pd.Series, column: str, margin: float = MARGIN) -> str:
    """The same four readings of one estimate, from its normal 95% interval in ``_low`` and ``_high``."""
    value, low, high = (row[column + end] for end in ("", "_low", "_high"))
    if abs(value) + (high - low) / 2 * ndtri(0.95) / ndtri(0.975) < margin:
        return "equivalent"
    return "better" if low > 0 else "worse" if high < 0 else "undecided"


def holm(p: pd.Series) -> pd.Series:
    """A missing p-value counts as a test, and stays missing."""
    from statsmodels.stats.multitest import multipletests

    return p if len(p) < 2 else p.where(p.isna(), multipletests(p.fillna(1), method="holm")[1])
