"""Notebook 01: who is in the sample, and what is missing. Unweighted, as it describes the rows."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pisalab.parameters import Settings
from pisalab.stats.metrics import average, variance
from pisalab.stats.survey import bootstrap, estimate, with_interval


def variables(settings: Settings) -> pd.DataFrame:
    sample = settings.sample
    roles = {sample.outcome: "outcome"} | dict.fromkeys(sample.predictors, "predictor")
    rows = [
        (name, sample.label(name), role, "category" if sample.is_categorical(name) else "number")
        for name, role in roles.items()
    ]
    design = {"weight": sample.roles.weight, "group": sample.roles.group}
    rows += [
        (name, sample.label(name), role, "sampling design") for role, name in design.items() if name
    ]
    return pd.DataFrame(rows, columns=["variable", "meaning", "role", "kind"])


def sample_flow(settings: Settings) -> pd.DataFrame:
    table = pd.DataFrame(settings.sample.complete().flow, columns=["step", "n"])
    return table.assign(lost=-table.n.diff().fillna(0).astype(int), share=table.n / table.n[0])


def missingness(settings: Settings) -> pd.DataFrame:
    """For each predictor with gaps, how the outcome of the rows without it differs from the rest."""
    sample = settings.sample
    y, gaps = sample.frame[sample.outcome].to_numpy(), sample.frame[sample.predictors].isna()
    gaps = gaps.assign(**{"Any predictor": gaps.any(axis=1)})
    gaps = gaps.loc[:, gaps.any() & ~gaps.all()]

    def difference(name: str, W: np.ndarray) -> Any:
        gap = gaps[name].to_numpy()
        return average(y[gap], W[gap]) - average(y[~gap], W[~gap])

    table = pd.DataFrame(
        {
            "variable": gaps.columns,
            "missing": gaps.sum().to_numpy(),
            "share": gaps.mean().to_numpy(),
        }
    )
    return table.join(_intervals(settings, "difference", difference, list(gaps)))


def descriptives(settings: Settings) -> pd.DataFrame:
    frame = settings.sample.frame[settings.sample.variables]

    def mean(name: str, W: np.ndarray) -> Any:
        return average(frame[name].dropna().to_numpy(), W[frame[name].notna()])

    spread = {
        "sd": frame.std(),
        "minimum": frame.min(),
        "median": frame.median(),
        "maximum": frame.max(),
    }
    table = pd.DataFrame({"variable": frame.columns, "n": frame.count().to_numpy()})
    return table.join(_intervals(settings, "mean", mean, list(frame))).join(
        pd.DataFrame(spread), on="variable"
    )


def categories(settings: Settings) -> pd.DataFrame:
    sample = settings.sample
    y = sample.frame[sample.outcome].to_numpy()
    members = {
        (name, words): (sample.frame[name] == value).to_numpy()
        for name in filter(sample.is_categorical, sample.predictors)
        for value, words in sample.levels(name).items()
    }
    table = pd.DataFrame(
        [(*key, rows.sum(), rows.mean()) for key, rows in members.items()],
        columns=["variable", "category", "n", "share"],
    )
    return table.join(
        _intervals(
            settings,
            "mean_outcome",
            lambda key, W: average(y[members[key]], W[members[key]]),
            list(members),
        )
    )


def correlations(settings: Settings) -> pd.DataFrame:
    """Pearson's r of each pair, on the rows that have both."""
    frame = settings.sample.frame[settings.sample.variables]
    pairs = list(combinations(frame, 2))

    def correlation(pair: tuple[str, str], W: np.ndarray) -> Any:
        both = frame[list(pair)].notna().all(axis=1).to_numpy()
        (x, y), W = frame.loc[both, list(pair)].to_numpy().T, W[both]
        if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
            return np.full(W.shape[1], np.nan)
        x, y = x / x.std(), y / y.std()
        spreads = variance(x, W), variance(y, W)
        return (variance(x + y, W) - sum(spreads)) / (2 * np.sqrt(spreads[0] * spreads[1]))

    return pd.DataFrame(pairs, columns=["variable", "other"]).join(
        _intervals(settings, "r", correlation, pairs)
    )


def _intervals(
    settings: Settings, name: str, statistic: Callable[[Any, np.ndarray], Any], keys: list
) -> pd.DataFrame:
    """The statistic for each key, with an interval from resampling whole groups."""
    groups = settings.sample.groups()
    weightings = bootstrap(np.ones(len(groups)), groups, settings.seed)
    with np.errstate(divide="ignore", invalid="ignore"):  # a resample may miss a rare category
        table = estimate(
            lambda _, W: {key: statistic(key, W) for key in keys},
            [None],
            weightings,
        )
    return with_interval(table, name, weightings.reach)[[name, f"{name}_low", f"{name}_high"]]
