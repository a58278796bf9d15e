"""From estimates and their standard errors to confidence intervals and p-values.

In every table, the interval of a column ``x`` stands in the columns ``x_low`` and ``x_high``.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pisalab.stats.metrics import RANGES


def critical_value(df: Any = np.inf, level: float = 0.95) -> Any:
    """How many standard errors an interval reaches on each side, by Student's t.

    >>> round(float(critical_value()), 2), round(float(critical_value(df=9)), 2)
    (1.96, 2.26)
    """
    return stdtrit(df, (1 + level) / 2)


def confidence_interval(
    estimate: Any, se: Any, df: Any = np.inf, level: float = 0.95
) -> tuple[Any, Any]:
    """The two ends of estimate ± t × SE, for numbers or for columns."""
    half_width = critical_value(df, level) * se
    return estimate - half_width, estimate + half_width


def p_value(estimate: Any, se: Any, df: Any = np.inf) -> Any:
    """The two-sided p of the hypothesis that the true value is zero."""
    return 2 * stdtr(df, -abs(estimate / se))


def is_clearly_positive(rows: pd.DataFrame, column: str, tests: int) -> pd.Series:
    """Whether each row's interval is above zero, once it is widened for so many tests (Bonferroni).

    >>> rows = pd.DataFrame({"loss": [0.03, 0.1], "loss_low": [0.005, 0.075]})
    >>> is_clearly_positive(rows, "loss", tests=15).tolist()
    [False, True]
    """
    widening = critical_value(level=1 - 0.05 / tests) / critical_value()
    half_width = rows[column] - rows[f"{column}_low"]
    return rows[column] > widening * half_width


def holm(p: pd.Series) -> pd.Series:
    """The p-values adjusted for their number (Holm 1979). A missing one counts, and stays missing.

    The smallest of k is multiplied by k, the next by k − 1 and so on, and they keep their order.

    >>> holm(pd.Series([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    values = p.fillna(1).to_numpy(float)
    order = np.argsort(values)
    multiplied = values[order] * np.arange(len(values), 0, -1)
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(multiplied).clip(max=1)
    return p.where(p.isna(), adjusted)


def with_interval(table: pd.DataFrame, name: str = "estimate", df: Any = np.inf) -> pd.DataFrame:
    """A table of ``estimate`` and ``se``, with the estimate under this name and its 95% interval."""
    low, high = confidence_interval(table.estimate, table.se, df)
    renamed = table.rename(columns={"estimate": name})
    return renamed.assign(**{f"{name}_low": low, f"{name}_high": high})


def interval_table(
    estimates: pd.DataFrame, keys: Sequence[str], se: Sequence[str] = ()
) -> pd.DataFrame:
    """Estimates laid out in rows and columns, each with its 95% interval.

    ``estimates`` has an ``estimate``, its ``se`` and ``df`` for each ``statistic``, which is a pair
    of a row and a column. ``keys`` name the parts of a row. The columns in ``se`` also get their
    standard error and degrees of freedom, as ``x_se`` and ``x_df``.
    """
    rows: dict[Any, dict] = {}
    for cell in with_interval(estimates, df=estimates.df).itertuples():
        key, column = cell.statistic
        parts = key if len(keys) > 1 else [key]
        row = rows.setdefault(key, dict(zip(keys, parts)))
        row[column] = cell.estimate
        row[f"{column}_low"] = cell.estimate_low
        row[f"{column}_high"] = cell.estimate_high
        if column in se:
            row[f"{column}_se"] = cell.se
            row[f"{column}_df"] = cell.df
    if not rows:
        return pd.DataFrame(columns=keys)
    return bounded(pd.DataFrame(rows.values()))


def bounded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each interval cut to what its statistic can be, as 0 to 1 for a share."""
    table = table.copy()
    for name, (lowest, highest) in RANGES.items():
        for end in (f"{name}_low", f"{name}_high"):
            if end in table:
                table[end] = table[end].clip(lowest, highest)
    return table
