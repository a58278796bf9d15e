"""Intervals for statistics of cross-validated predictions.

Replicate weights alone give intervals that are too short here, for two reasons.

*Every row is used twice*: it is scored in one fold, and trains the models of the others. So the
folds' errors are correlated (Bengio and Grandvalet 2004). To first order their covariance is at
most that part of the sampling variance which the models' own training noise causes, and a
jackknife over the training folds measures that part.

*A few schools can hold most of a variance*, which is then itself uncertain. So the multiplier is
Student's, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pisalab.progress import progress
from pisalab.stats.survey import Weightings, with_interval

Array = np.ndarray
MOST_CLUMPS = 200


def held_out_estimates(
    statistic: Callable[[Any, Array], Mapping[Any, Array]],
    draws: Sequence[Any],
    shaken: Sequence[Any],
    weightings: Weightings,
    groups: Array,
) -> pd.DataFrame:
    """As `survey.estimate`, with ``df`` and the ends of the 95% interval.

    ``shaken`` holds the first draw once for each training fold, with the predictions moved as
    leaving out that fold moves them. If it is empty, the models count as given.
    """

    def values(cases: Sequence[Any], W: Array) -> Array:
        return np.array(
            [list(statistic(case, W).values()) for case in progress(cases, "intervals")]
        )

    W, factor, m = np.ascontiguousarray(weightings.weights), weightings.factor, len(draws)
    t = values(draws, W)
    sampling = factor * np.sum(_deviations(t) ** 2, axis=2).mean(axis=0)
    if shaken:
        sampling += np.fmin(sampling, factor * _training_noise(values(shaken, W)))
    between = (1 + 1 / m) * t[:, :, 0].var(axis=0, ddof=1) if m > 1 else 0 * sampling
    nudged = statistic(draws[0], _nudged(W[:, 0], groups))
    doubt = 1 / design_df(W, groups) + _heavy_tails(_deviations(np.array([*nudged.values()])))
    total = sampling + between
    df = total**2 / (sampling**2 * doubt + between**2 / max(m - 1, 1))
    df = np.where(np.isnan(df), np.inf, df)
    table = pd.DataFrame({"statistic": list(nudged), "estimate": t[:, :, 0].mean(axis=0)})
    table = table.assign(se=np.sqrt(total), df=df)
    return with_interval(table, reach=stdtrit(df, 0.975))


def design_df(weights: Array, groups: Array) -> float:
    """The degrees of freedom that replicate weights have if all groups count alike.

    That is the number of pairs for balanced replication, and nearly of groups for a bootstrap.
    """
    totals = pd.DataFrame(weights).groupby(groups).sum().to_numpy()
    changes = totals[:, 1:] / totals[:, :1] - 1
    return float(np.sum(changes**2) ** 2 / np.sum((changes.T @ changes) ** 2))


def _deviations(t: Array) -> Array:
    return t[..., 1:] - t[..., :1]


def _training_noise(t: Array) -> Array:
    """The noise of all training folds is that of one, times their number. One alone tells nothing."""
    if len(t) < 2:
        return np.full(t.shape[1], np.inf)
    return len(t) * _deviations(t).var(axis=0, ddof=1).sum(axis=1)


def _nudged(weight: Array, groups: Array) -> Array:
    """The weight, and then the same with each group, or clump of groups, counted a little more."""
    clumps = groups[:, None] % MOST_CLUMPS == np.arange(min(groups.max() + 1, MOST_CLUMPS))
    return np.column_stack([weight, weight[:, None] * (1 + 0.1 * clumps)])


def _heavy_tails(influence: Array) -> Array:
    """What excess kurtosis adds to 1/df: a variance of n terms has the relative variance 2/df + κ/n."""
    excess = np.mean(influence**4, axis=1) / np.mean(influence**2, axis=1) ** 2 - 3
    return np.fmax(excess, 0) / (2 * influence.shape[1])
