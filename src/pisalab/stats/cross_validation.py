"""Standard errors for statistics of cross-validated predictions.

Replicate weights alone give intervals that are too short here, for two reasons.

*Every row is used twice*: it is scored in one fold, and trains the models of the others. So the
folds' errors are correlated (Bengio and Grandvalet 2004). To first order their covariance is at
most that part of the sampling variance which the models' own training noise causes, and a
jackknife over the training folds measures that part.

*A few schools can hold most of a variance*, which is then itself uncertain. So the multiplier is
Student's, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pisalab.progress import progress
from pisalab.stats.survey import (
    Statistic,
    Weightings,
    imputation_variance,
    reweighted,
    sampling_variance,
)

Array = np.ndarray
MOST_BATCHES = 200  # of groups, when the influence of each group is measured


@threadpool_limits.wrap(1)  # on products of this size, more threads only wait for each other
def held_out_estimates(
    statistic: Statistic,
    plausible_values: Sequence[Any],
    jackknife: Sequence[Any],
    weightings: Weightings,
    groups: Array,
) -> pd.DataFrame:
    """A row for each name that the statistic returns, with its ``estimate``, ``se`` and ``df``.

    ``jackknife`` holds the first plausible value once for each training fold, with the predictions
    moved as leaving out that fold moves them. If it is empty, the models count as given.
    """
    weights = np.ascontiguousarray(weightings.weights)
    values = _replicated(statistic, plausible_values, weights)
    estimates = values[:, :, 0]

    variances = sampling_variance(values, weightings.factor)
    sampling = variances[: weightings.n_variances].mean(axis=0)
    if jackknife:
        training = weightings.factor * _training_noise(_replicated(statistic, jackknife, weights))
        sampling += np.fmin(sampling, training)
    imputation = imputation_variance(estimates)
    total = sampling + imputation

    # Satterthwaite: df = (Σ variances)² / Σ (variance² / its own df).
    perturbed = statistic(plausible_values[0], _perturbed_weights(weights[:, 0], groups))
    influence = _deviations(np.array(list(perturbed.values())))
    inverse_sampling_df = 1 / design_df(weights, groups) + _heavy_tails(influence)
    imputation_df = max(len(plausible_values) - 1, 1)
    df = total**2 / (sampling**2 * inverse_sampling_df + imputation**2 / imputation_df)

    return pd.DataFrame(
        {
            "statistic": list(perturbed),
            "estimate": estimates.mean(axis=0),
            "se": np.sqrt(total),
            "df": np.where(np.isnan(df), np.inf, df),
        }
    )


def design_df(weights: Array, groups: Array) -> float:
    """The degrees of freedom that replicate weights have if all groups count alike.

    That is the number of pairs for balanced replication, and nearly of groups for a bootstrap.
    """
    totals = pd.DataFrame(weights).groupby(groups).sum().to_numpy()
    changes = totals[:, 1:] / totals[:, :1] - 1
    return float(np.sum(changes**2) ** 2 / np.sum((changes.T @ changes) ** 2))


def _replicated(statistic: Statistic, cases: Sequence[Any], weights: Array) -> Array:
    """The statistic's values, as cases × names × weightings."""
    results = [statistic(case, weights) for case in progress(cases, "intervals")]
    return np.array([list(result.values()) for result in results])


def _deviations(values: Array) -> Array:
    return values[..., 1:] - values[..., :1]


def _training_noise(values: Array) -> Array:
    """The noise of all training folds is that of one, times their number. One alone tells nothing."""
    if len(values) < 2:
        return np.full(values.shape[1], np.inf)
    return len(values) * _deviations(values).var(axis=0, ddof=1).sum(axis=1)


def _perturbed_weights(weight: Array, groups: Array) -> Array:
    """The weight, and then the same with each group, or batch of groups, counted a little more."""
    n_batches = min(groups.max() + 1, MOST_BATCHES)
    return reweighted(weight, groups % MOST_BATCHES, 1 + 0.1 * np.eye(n_batches))


def _heavy_tails(influence: Array) -> Array:
    """What excess kurtosis adds to 1/df: a variance of n terms has the relative variance 2/df + κ/n."""
    excess = np.mean(influence**4, axis=1) / np.mean(influence**2, axis=1) ** 2 - 3
    return np.fmax(excess, 0) / (2 * influence.shape[1])
