"""A sample in the form that estimators take: NumPy arrays, without names or labels."""

from typing import NamedTuple, Self

import numpy as np


class Arrays(NamedTuple):
    """A sample as arrays, for one plausible value."""

    X: np.ndarray  # rows × predictors; a category is its code 0, 1, ... and a missing value NaN
    y: np.ndarray  # the outcome, or its class
    weight: np.ndarray
    groups: np.ndarray  # the number of each row's cluster
    categorical: tuple[bool, ...]  # for each column of X, whether it is a category

    def rows(self, which: np.ndarray | slice) -> Self:
        """The same arrays for some of the rows."""
        return self._replace(
            X=self.X[which], y=self.y[which], weight=self.weight[which], groups=self.groups[which]
        )
