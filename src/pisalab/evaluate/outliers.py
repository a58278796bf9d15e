"""Whether a few rows decide a comparison, as one mistyped value can."""

import math
from collections.abc import Mapping

import numpy as np

from pisalab.datasets.sample import FEWEST_SHOWN, Sample
from pisalab.words import name as in_title

Array = np.ndarray
#: The worst rows dominate if their share of the squared error is this much above the normal one.
EXCESS_SHARE = 0.25
#: A value is wild if it lies this many times the range of the ordinary ones beyond them.
WILD_DISTANCE = 5
SIMULATED_ROWS = 100_000


def outlier_warning(
    sample: Sample, y: Array, predicted: Mapping[str, Array], unlimited: Mapping[str, Array]
) -> str:
    """A warning if a few rows decide the comparison, or nothing.

    ``unlimited`` are the predictions before they were held within the range of the outcome.
    """
    if sample.class_names:
        return _wild_value(sample)
    return _dominating_errors(sample, y, predicted, unlimited)


def _wild_value(sample: Sample) -> str:
    """A classifier's errors are bounded and so hide a typo, which must be sought in the predictors."""
    for name in sample.predictors:
        if sample.is_categorical(name):
            continue
        values = np.sort(sample.frame[name].dropna())
        count = _few(len(values))
        ordinary = values[count:-count]
        if len(ordinary) < count or not np.ptp(ordinary):
            continue
        distance = max(values[-1] - ordinary[-1], ordinary[0] - values[0]) / np.ptp(ordinary)
        if distance > WILD_DISTANCE:
            variable = sample.mention(name)
            return (
                f"A few rows dominate the fit. A value of {variable} lies beyond the others by "
                f"over {WILD_DISTANCE} times their whole range, which flattens a regression's line. "
                f"Look for a mistyped value or an undeclared missing code, first in {variable}."
            )
    return ""


def _few(n_rows: int) -> int:
    """One row in a hundred, and at least five."""
    return max(FEWEST_SHOWN, n_rows // 100)


def _dominating_errors(
    sample: Sample, y: Array, predicted: Mapping[str, Array], unlimited: Mapping[str, Array]
) -> str:
    """A warning if the worst few rows hold too much of a model's squared error."""
    weight = sample.weights()
    count = _few(len(weight))
    normal_share = _share_under_normal_errors(weight, count)

    def share_of_worst(predictions: Array) -> float:
        errors = weight * ((predictions - y[:, None]) ** 2).mean(axis=(0, 1))
        return np.sort(errors)[-count:].sum() / errors.sum()

    for model in predicted:
        share = share_of_worst(predicted[model])
        unlimited_share = share_of_worst(unlimited[model])
        if max(share, unlimited_share) <= normal_share + EXCESS_SHARE:
            continue
        error = f"{share:.0%} of the squared error"
        if unlimited_share > share:
            error = f"{unlimited_share:.0%} of the squared error before its predictions are limited"
        return (
            f"A few rows dominate the error. For the model “{in_title(model)}”, the worst {count} "
            f"hold {error}, where {normal_share:.0%} is usual. Look for a mistyped value or an "
            f"undeclared missing code, first in {sample.mention(_most_extreme(sample))}, which "
            "has the most extreme value."
        )
    return ""


def _share_under_normal_errors(weight: Array, count: int) -> float:
    """What the worst rows would hold if all errors were normal. Unequal weights raise that share."""
    copies = math.ceil(SIMULATED_ROWS / len(weight))
    weights = np.tile(np.sort(weight), copies)
    errors = weights * np.random.default_rng(0).chisquare(1, len(weights))
    return float(np.sort(errors)[-count * copies :].sum() / errors.sum())


def _most_extreme(sample: Sample) -> str:
    """The numeric column with the largest z-score."""
    numbers = sample.frame[sample.variables]
    z = (numbers - numbers.mean()) / numbers.std()
    return z.abs().max().dropna().idxmax()
