"""What makes a sample unfit for prediction: no predictors, nothing to predict, or a leak."""

import numpy as np

from pisalab.datasets.sample import Arrays, Sample
from pisalab.datasets.suggestions import how_to_search
from pisalab.errors import InputError, NotApplicable

#: A predictor whose correlation with the outcome is above this is a copy of it.
COPY_CORRELATION = 0.999
FEWEST_ROWS_TO_JUDGE = 10
FEWEST_GROUPS_TO_JUDGE = 5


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
    group_means = _group_means(outcomes, arrays)
    for name, x, is_category in zip(sample.predictors, arrays.X.T, arrays.categorical):
        present = ~np.isnan(x)
        if present.sum() < FEWEST_ROWS_TO_JUDGE:
            continue
        is_copy = _copies_any(x[present], outcomes[present])
        may_rename = is_category or sample.class_names
        if is_copy or (may_rename and _is_one_to_one(x[present], arrays.y[present])):
            raise InputError(
                f"predictors: {name} copies the outcome {sample.outcome}, so every model would "
                "seem perfect. Leave it out."
            )
        has_enough_groups = len(np.unique(arrays.groups[present])) >= FEWEST_GROUPS_TO_JUDGE
        if (
            sample.roles.group
            and has_enough_groups
            and _copies_any(x[present], group_means[present])
        ):
            raise InputError(
                f"predictors: {name} copies the {sample.clusters}' means of the outcome "
                f"{sample.outcome}, so it would tell a model the held-out answers. Leave it out."
            )


def _group_means(outcomes: np.ndarray, arrays: Arrays) -> np.ndarray:
    """For each row, its group's means of these columns: unweighted, and then weighted."""
    means = []
    for weight in (np.ones(len(outcomes)), arrays.weight):
        totals = np.bincount(arrays.groups, weight)
        means += [np.bincount(arrays.groups, weight * y) / totals for y in outcomes.T]
    return np.column_stack(means)[arrays.groups]


def _copies_any(x: np.ndarray, columns: np.ndarray) -> bool:
    """Whether x is all but a straight line of one of the columns. A constant copies nothing."""
    x = x - x.mean()
    columns = columns - columns.mean(axis=0)
    products = np.abs(x @ columns)
    return bool(
        (products > COPY_CORRELATION * np.linalg.norm(x) * np.linalg.norm(columns, axis=0)).any()
    )


def _is_one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether each value of one goes with one of the other. Values that seldom recur prove nothing."""
    pairs = len(set(zip(x, y)))
    return len(set(x)) == len(set(y)) == pairs and 1 < pairs <= len(x) / 2
