"""What makes a sample unfit for prediction: no predictors, nothing to predict, or a leak."""

import numpy as np

from pisalab.datasets.copies import FEWEST_ROWS_TO_JUDGE, are_copies, are_group_means
from pisalab.datasets.sample import Sample
from pisalab.datasets.suggestions import how_to_search
from pisalab.errors import InputError, NotApplicable

#: The most predictors that ``all`` or a pattern may give an analysis that cannot choose among them.
MOST_MATCHED = 50


def check_few_enough(sample: Sample) -> None:
    """Leave out an analysis that takes every predictor at once, if a pattern has brought in many."""
    if len(sample.roles.matched) > MOST_MATCHED:
        raise NotApplicable(
            f"It takes all predictors at once, and {len(sample.predictors):,} are too many for "
            f"that. Name the ones that you want, such as those that notebook 09 chose, or give "
            f"patterns that match at most {MOST_MATCHED}."
        )


def check_predictable(sample: Sample) -> None:
    """Refuse a sample on which a model's score would mean nothing."""
    if not sample.predictors:
        raise NotApplicable(
            "No predictors were given, and the file lacks the usual five. Set predictors; "
            f"{how_to_search()} finds their names."
        )
    if sample.frame[sample.outcome].nunique() < 2:
        raise InputError(f"outcome: {sample.outcome} is constant, so there is nothing to predict.")
    _refuse_copies(sample)


def _refuse_copies(sample: Sample) -> None:
    """A copy may be in other units or words, rounded or incomplete, and of any plausible value."""
    arrays = sample.arrays()
    scores = sample.frame[sample.roles.outcome].to_numpy(float)
    outcomes = np.column_stack([scores, scores.mean(axis=1), arrays.y])
    is_copy = are_copies(arrays.X, outcomes)
    is_group_mean = np.zeros(len(is_copy), bool)
    if sample.roles.group:
        is_group_mean = are_group_means(arrays.X, outcomes, arrays.groups, arrays.weight)
    has_classes = bool(sample.class_names)
    for place, name in enumerate(sample.predictors):
        may_rename = arrays.categorical[place] or has_classes
        if is_copy[place] or (may_rename and _is_one_to_one(arrays.X[:, place], arrays.y)):
            raise InputError(
                f"predictors: {name} copies the outcome {sample.outcome}, so every model would "
                "seem perfect. Leave it out."
            )
        if is_group_mean[place]:
            raise InputError(
                f"predictors: {name} copies the {sample.clusters}' means of the outcome "
                f"{sample.outcome}, so it would tell a model the held-out answers. Leave it out."
            )


def _is_one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether each value of one goes with one of the other. Values that seldom recur prove nothing."""
    is_present = ~np.isnan(x)
    x = x[is_present]
    y = y[is_present]
    count = len(np.unique(x))
    if len(x) < FEWEST_ROWS_TO_JUDGE or not 1 < count <= len(x) / 2 or len(np.unique(y)) != count:
        return False
    return len(set(zip(x, y))) == count
