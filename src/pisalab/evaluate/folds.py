"""The folds of a cross-validation: how many a sample allows, and which rows go into each."""

import numpy as np

from pisalab.datasets.sample import Sample
from pisalab.errors import InputError, NotApplicable
from pisalab.models.checks import check_predictable

Array = np.ndarray
FEWEST_ROWS = 40  # for a study of students
FEWEST_TO_FIT = 20  # for any table
DEFAULT_FOLDS = 5


def assign_folds(groups: Array, folds: int, seed: int) -> Array:
    """A fold for each row, at random, with every group in one fold."""
    place_of_group = np.random.default_rng(seed).permutation(groups.max() + 1)
    return place_of_group[groups] % folds


def usable_folds(sample: Sample, folds: int, fewest_rows: int = FEWEST_ROWS) -> int:
    """The folds asked for. The default five give way to three or four groups."""
    check_predictable(sample)
    if folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}.")
    if len(sample.frame) < fewest_rows:
        raise NotApplicable(f"{len(sample.frame)} rows are too few to compare models.")
    groups = int(sample.groups().max() + 1)
    if groups < folds and (folds != DEFAULT_FOLDS or groups < 3):
        raise InputError(
            f"folds: {folds} folds need as many {sample.clusters}, and there are {groups}. "
            "Lower folds, or set group to none."
        )
    return min(groups, folds)
