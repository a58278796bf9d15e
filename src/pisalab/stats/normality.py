"""Tests of normality, as SPSS's Explore reports them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors

COLUMNS = ["variable", "n", "ks_d", "ks_p", "shapiro_w", "shapiro_p"]
COLUMNS += ["skewness", "skewness_se", "kurtosis", "kurtosis_se", "note"]


def normality_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each numeric column, computed on its values that are not missing.

    ``ks_d`` and ``ks_p`` are the Lilliefors test, which allows for the estimated mean and SD.
    ``kurtosis`` is the excess over the normal's. A column that is constant, or has fewer than
    four values, gets NaN and a ``note``.

    >>> normality_table(pd.DataFrame({"x": [1, 2, 3, 4, 50]})).shapiro_w.round(2).item()
    0.61
    """
    numeric = pd.DataFrame(frame).select_dtypes("number")
    rows = [{"variable": name} | _tests(x.dropna().to_numpy(float)) for name, x in numeric.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def _tests(x: np.ndarray) -> dict[str, Any]:
    n = len(x)
    if n < 4 or np.ptp(x) == 0:
        return {"n": n, "note": f"not testable: {'fewer than 4 values' if n < 4 else 'constant'}"}
    d, p = lilliefors(x, pvalmethod="approx")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*N > 5000")  # the note says so
        shapiro = stats.shapiro(x)
    skewness_se = np.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)))
    return {
        "n": n,
        "ks_d": d,
        "ks_p": p,
        "shapiro_w": shapiro.statistic,
        "shapiro_p": shapiro.pvalue,
        "skewness": stats.skew(x, bias=False),
        "skewness_se": skewness_se,
        "kurtosis": stats.kurtosis(x, bias=False),
        "kurtosis_se": 2 * skewness_se * np.sqrt((n**2 - 1) / ((n - 3) * (n + 5))),
        "note": "Shapiro–Wilk p is approximate above n = 5000" if n > 5000 else "",
    }


def quantiles(values: pd.Series) -> pd.DataFrame:
    """Percentiles in SD units against the normal's, with the 95% range that chance allows each."""
    x = values.dropna()
    share = np.linspace(0, 1, min(len(x) // 2, 199) + 2)[1:-1]
    ends = stats.beta.interval(0.95, share * (len(x) + 1), (1 - share) * (len(x) + 1))
    low, high = stats.norm.ppf(ends)
    observed = (x.quantile(share).to_numpy() - x.mean()) / x.std()
    return pd.DataFrame(
        {"normal": stats.norm.ppf(share), "observed": observed, "low": low, "high": high}
    )
