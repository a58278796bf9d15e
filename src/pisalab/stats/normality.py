"""Tests of normality, as SPSS's Explore reports them, and the numbers of a Q–Q plot."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors

COLUMNS = [
    "variable",
    "n",
    "ks_d",
    "ks_p",
    "shapiro_w",
    "shapiro_p",
    "skewness",
    "skewness_se",
    "kurtosis",
    "kurtosis_se",
    "note",
]
FEWEST_VALUES = 4
MOST_FOR_SHAPIRO = 5000  # above this, SciPy's p is approximate
MOST_QUANTILES = 199  # every half percent


def normality_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each numeric column, computed on its values that are not missing.

    ``ks_d`` and ``ks_p`` are the Lilliefors test, which allows for the estimated mean and SD.
    ``kurtosis`` is the excess over the normal's. A column that is constant, or has fewer than
    four values, gets NaN and a ``note``.

    >>> normality_table(pd.DataFrame({"x": [1, 2, 3, 4, 50]})).shapiro_w.round(2).item()
    0.6
    """
    rows = []
    for name, column in pd.DataFrame(frame).select_dtypes("number").items():
        observed = column.dropna().to_numpy(float)
        rows.append({"variable": name, **_tests(observed)})
    return pd.DataFrame(rows, columns=COLUMNS)


def normal_quantiles(values: pd.Series) -> pd.DataFrame:
    """The points of a Q–Q plot: the ``observed`` percentiles and the ``normal`` ones, in SD units.

    ``low`` and ``high`` are the 95% range of that percentile in normal samples of this size. It
    follows from the beta distribution of a uniform sample's order statistics.
    """
    values = values.dropna()
    n = len(values)
    count = min(n // 2, MOST_QUANTILES)
    shares = np.linspace(0, 1, count + 2)[1:-1]
    lowest, highest = stats.beta.interval(0.95, shares * (n + 1), (1 - shares) * (n + 1))
    percentiles = values.quantile(shares).to_numpy()
    return pd.DataFrame(
        {
            "normal": stats.norm.ppf(shares),
            "observed": (percentiles - values.mean()) / values.std(),
            "low": stats.norm.ppf(lowest),
            "high": stats.norm.ppf(highest),
        }
    )


def _tests(values: np.ndarray) -> dict[str, Any]:
    n = len(values)
    if n < FEWEST_VALUES:
        return {"n": n, "note": f"not testable: fewer than {FEWEST_VALUES} values"}
    if np.ptp(values) == 0:
        return {"n": n, "note": "not testable: constant"}
    note = ""
    if n > MOST_FOR_SHAPIRO:
        note = f"Shapiro–Wilk p is approximate above n = {MOST_FOR_SHAPIRO}"
    ks_d, ks_p = lilliefors(values, pvalmethod="approx")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f".*N > {MOST_FOR_SHAPIRO}")  # the note says so
        shapiro_w, shapiro_p = stats.shapiro(values)
    skewness_se = np.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)))
    kurtosis_se = 2 * skewness_se * np.sqrt((n**2 - 1) / ((n - 3) * (n + 5)))
    return {
        "n": n,
        "ks_d": ks_d,
        "ks_p": ks_p,
        "shapiro_w": shapiro_w,
        "shapiro_p": shapiro_p,
        "skewness": stats.skew(values, bias=False),
        "skewness_se": skewness_se,
        "kurtosis": stats.kurtosis(values, bias=False),
        "kurtosis_se": kurtosis_se,
        "note": note,
    }
