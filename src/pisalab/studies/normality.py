"""Notebook 02: are the variables normal, and where does it matter?"""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LinearRegression

from pisalab.datasets.published import published
from pisalab.normalize import NORMALIZERS, ZeroMedian, make_normalizer
from pisalab.parameters import Settings
from pisalab.stats.normality import normality_table
from pisalab.studies.prepare import interpolated, preparer

PAPERS_ROWS = 1000
STATISTICS = ["ks_d", "shapiro_w"]


def values(settings: Settings) -> pd.DataFrame:
    return settings.sample.frame[settings.sample.variables]


def tests(settings: Settings) -> pd.DataFrame:
    """``paper``: the first 1,000 rows with their gaps filled. ``sound``: every observed value."""
    frames = (
        {"paper": interpolated(values(settings)).head(PAPERS_ROWS)}
        if settings.sample.is_papers
        else {}
    )
    tables = {
        protocol: normality_table(frame)
        for protocol, frame in (frames | {"sound": values(settings)}).items()
    }
    return pd.concat(tables, names=["protocol"]).reset_index(0).reset_index(drop=True)


def beside_paper(table: pd.DataFrame) -> pd.DataFrame:
    """Our statistics next to those of the paper's Table 2."""
    ours = table[table.protocol == "paper"]
    both = ours.assign(variable=ours.variable.str.upper()).merge(
        published("aksu2019_normality"), on="variable", suffixes=("", "_printed")
    )
    return both[["variable", "ks_d_printed", "ks_d", "shapiro_w_printed", "shapiro_w"]]


def after_normalizing(settings: Settings) -> pd.DataFrame:
    """Both statistics of the last variable, under each method that can be applied to it."""
    x, columns = values(settings).iloc[:, [-1]].dropna(), {}
    for method in NORMALIZERS:
        try:
            columns[method] = make_normalizer(method).fit_transform(x).ravel()
        except ZeroMedian:
            continue
    return normality_table(pd.DataFrame(columns)).rename(columns={"variable": "method"})[
        ["method", *STATISTICS]
    ]


def residuals(settings: Settings) -> pd.DataFrame:
    """What linear regression leaves over, on the complete rows. Empty without enough of them."""
    if not settings.sample.predictors:
        return pd.DataFrame()
    design = settings.sample.design()
    design = design.rows(~np.isnan(design.X).any(axis=1))
    if len(design.y) < design.X.shape[1] + 10:
        return pd.DataFrame()
    X = preparer(design, indicators=False).transform(design.X)
    return pd.DataFrame({"Residuals": design.y - LinearRegression().fit(X, design.y).predict(X)})


def histograms(frame: pd.DataFrame) -> pd.DataFrame:
    """For each variable and bin, the count, and the count that a normal variable would have."""
    parts = {}
    for name, x in _varying(frame).items():
        whole = (x == x.round()).all() and np.ptp(x) < 40
        bins = (
            np.arange(x.min() - 0.5, x.max() + 1) if whole else int(np.clip(np.sqrt(len(x)), 5, 30))
        )
        count, edges = np.histogram(x, bins)
        normal = len(x) * np.diff(stats.norm.cdf(edges, x.mean(), x.std()))
        parts[name] = pd.DataFrame(
            {"left": edges[:-1], "right": edges[1:], "n": count, "normal": normal}
        )
    return _stacked(parts)


def quantiles(frame: pd.DataFrame) -> pd.DataFrame:
    """Percentiles in SD units against the normal's, with the 95% range that chance allows each."""
    parts = {}
    for name, x in _varying(frame).items():
        n = len(x)
        share = np.linspace(0, 1, min(n // 2, 199) + 2)[1:-1]
        low, high = stats.norm.ppf(
            stats.beta.interval(0.95, share * (n + 1), (1 - share) * (n + 1))
        )
        observed = (x.quantile(share).to_numpy() - x.mean()) / x.std()
        parts[name] = pd.DataFrame(
            {"normal": stats.norm.ppf(share), "observed": observed, "low": low, "high": high}
        )
    return _stacked(parts)


def _varying(frame: pd.DataFrame) -> dict[str, pd.Series]:
    return {str(name): x.dropna() for name, x in frame.items() if x.nunique() > 1}


def _stacked(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return (
        pd.concat(parts, names=["variable"]).reset_index(0)
        if parts
        else pd.DataFrame(columns=["variable"])
    )
