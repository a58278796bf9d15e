"""Training rows divided into *parts* of whole groups, on which an estimator tunes itself.

This is a cross-validation inside one fit: each part has a fit that is made without it and judged on
it. Targets and predictions have an output in each row, and the table's rows along the last axis.
"""

from typing import NamedTuple

import numpy as np

from pisalab.network.layers import Array
from pisalab.network.split import clusters, distinct_rows

TINY = 1e-12  # keeps a logarithm or a quotient finite


class Rows(NamedTuple):
    """Training rows, with weights of mean 1.

    ``Y`` has a column for each row. It is the standardized outcome, or each class's share.
    ``validation`` has a row for each part, which is True for the rows in that part.
    """

    X: Array
    Y: Array
    weight: Array
    validation: Array

    @property
    def is_classification(self) -> bool:
        """Whether the targets are the shares of classes."""
        return len(self.Y) > 1

    @property
    def training(self) -> Array:
        """For each part, True for the rows outside it. A lone part has to serve for training too."""
        is_lone = self.validation.all(axis=1, keepdims=True)
        return ~self.validation | is_lone

    def held_out(self, outputs: Array) -> Array:
        """From outputs × parts × rows, each row's output of the fit that held it out."""
        part_of_row = self.validation.argmax(axis=0)
        return outputs[:, part_of_row, np.arange(len(self.X))]

    def loss(self, predicted: Array) -> float:
        """The weighted mean of (y − prediction)², or for classes of −Σ y × log(prediction)."""
        if self.is_classification:
            return self._mean_over_rows(-self.Y * np.log(predicted + TINY))
        return self.squared_error(predicted)

    def squared_error(self, predicted: Array) -> float:
        """The weighted mean of (y − prediction)², summed over the outputs."""
        return self._mean_over_rows((self.Y - predicted) ** 2)

    def subset(self, index: Array) -> "Rows":
        """Some of the rows, with their weights as they are, in those parts that keep a row."""
        validation = self.validation[:, index]
        has_rows = validation.any(axis=1)
        return Rows(self.X[index], self.Y[:, index], self.weight[index], validation[has_rows])

    def _mean_over_rows(self, errors: Array) -> float:
        return float(np.average(errors.sum(axis=0), weights=self.weight))


def divide_into_parts(
    X: Array,
    Y: Array,
    weight: Array,
    groups: Array | None,
    n_parts: int,
    rng: np.random.RandomState,
) -> Rows:
    """The rows that have weight, in sorted order, with whole groups assigned to parts at random.

    Rows that share their group and their inputs are merged. Both losses are linear in the targets,
    so the merged row takes their weighted mean. A student who is given a row for each class thus
    costs no more than one. With fewer groups than ``n_parts``, each group is a part.
    """
    used = weight > 0
    X = X[used]
    Y = Y[used]
    weight = weight[used]
    if groups is None:
        cluster_of_row = clusters(distinct_rows(X, Y), None)
    else:  # the groups alone decide, which spares sorting the rows
        cluster_of_row = clusters(np.arange(len(X)), groups[used])

    row_numbers = distinct_rows(X, cluster_of_row[:, None])
    _, first_copy, merged_row = np.unique(row_numbers, return_index=True, return_inverse=True)
    total_weight = np.bincount(merged_row, weight)
    target_sums = np.array([np.bincount(merged_row, weight * target) for target in Y.T])

    part_of_cluster = rng.permutation(cluster_of_row.max() + 1) % n_parts
    part_of_row = part_of_cluster[cluster_of_row[first_copy]]
    return Rows(
        X=X[first_copy],
        Y=target_sums / total_weight,
        weight=total_weight / total_weight.mean(),
        validation=part_of_row == np.unique(part_of_row)[:, None],
    )


def inverse_link(net: Array) -> Array:
    """The prediction for a net input: itself if there is one output, and for classes its softmax."""
    if len(net) == 1:
        return net
    return softmax(net)


def softmax(net: Array) -> Array:
    """eˣ / Σeˣ along the first axis. The largest x is taken off first, against overflow."""
    odds = np.exp(net - net.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds
