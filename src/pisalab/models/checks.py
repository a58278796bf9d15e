"""What makes a sample unfit for prediction: no predictors, nothing to predict, or a leak."""

import numpy as np

from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable

#: A predictor whose correlation with the outcome is above this is a copy of it.
COPY_CORRELATION = 0.999
FEWEST_ROWS_TO_JUDGE = 10


def check_predictable(sample: Sample) -> None:
    """Refuse a sample on which a model's score would mean nothing."""
    if not sample.predictors:
        raise NotApplicable(
            "No predictors were given, and the file lacks the usual five. Set predictors; "
            "`pisalab variables FILE WORD` finds their names."
        )
    if sample.frame[sample.outcome].nunique() < 2:
        raise InputError(f"outcome: {sample.outcome} is constant, so there is nothing to predict.")
    _refuse_copies(sample)


def _refuse_copies(sample: Sample) -> None:
    """A copy may be in other units or words, rounded or incomplete, and of any plausible value."""
    arrays = sample.arrays()
    scores = sample.frame[sample.roles.outcome].to_numpy(float)
    outcomes = np.column_stack([scores, scores.mean(axis=1), arrays.y])
    for name, x, is_category in zip(sample.predictors, arrays.X.T, arrays.categorical):
        present = ~np.isnan(x)
        if present.sum() < FEWEST_ROWS_TO_JUDGE:
            continue
        with np.errstate(divide="ignore", invalid="ignore"):  # a constant copies nothing
            correlations = np.corrcoef(x[present], outcomes[present].T)[0, 1:]
        is_copy = (np.abs(correlations) > COPY_CORRELATION).any()
        may_rename = is_category or sample.class_names
        if is_copy or (may_rename and _is_one_to_one(x[present], arrays.y[present])):
            raise InputError(
                f"predictors: {name} copies the outcome {sample.outcome}, so every model would "
                "seem perfect. Leave it out."
            )


def _is_one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether each value of one goes with one of the other. Values that seldom recur prove nothing."""
    pairs = len(set(zip(x, y)))
    return len(set(x)) == len(set(y)) == pairs and 1 < pairs <= len(x) / 2
