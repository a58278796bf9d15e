"""Dividing rows into training, validation and test.

A *split* gives the positions of the rows under each of those three names. ``fractions`` are the
shares of validation and of test.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pisalab.network.layers import Array
from pisalab.network.scaling import chunks

Split = dict[str, Array]
MOST_COPIES = 5  # a row that occurs more often than this is a pattern of categorical data
COMPARED_ROWS = 256  # at a time, which stay in the processor's cache
SIGN_BIT = np.int64(-(2**63))


class WeightedRows(NamedTuple):
    """The positions of some rows, and the weight of each."""

    rows: Array
    weight: Array


def toolbox_split(n: int, fractions: tuple[float, float], rng: np.random.RandomState) -> Split:
    """The split of MATLAB's ``dividerand``: one uniform for each row, ranked and cut."""
    order = np.argsort(rng.random_sample(n))
    n_validation, n_test = [_rounded_count(n, fraction) for fraction in fractions]
    return _cut(order, n_validation, n_test)


def split_rows(
    row_numbers: Array,
    used: Array,
    groups: Array | None,
    classes: Array | None,
    fractions: tuple[float, float],
    rng: np.random.RandomState,
) -> Split:
    """Split the ``used`` rows at random, keeping groups whole or else classes in proportion.

    ``row_numbers`` are those of `distinct_rows`.
    """
    used_groups = None if groups is None else groups[used]
    cluster_of_row = clusters(row_numbers[used], used_groups)
    n_clusters = cluster_of_row.max() + 1
    order = rng.permutation(n_clusters)
    if groups is None and classes is not None:
        class_of_cluster = np.empty(n_clusters, int)
        class_of_cluster[cluster_of_row] = classes[used]
        order = _stratify(order, class_of_cluster[order])
    n_validation, n_test = _held_out_counts(n_clusters, fractions, groups is not None)

    split = {}
    for name, chosen in _cut(order, n_validation, n_test).items():
        is_chosen = np.zeros(n_clusters, bool)
        is_chosen[chosen] = True
        split[name] = used[is_chosen[cluster_of_row]]
    return split


def distinct_rows(X: Array, Y: Array) -> Array:
    """Number the distinct rows in sorted order, so that no fit depends on the order of its rows."""
    keys = _sort_keys(X, Y)
    order = np.argsort(keys)
    earlier = order[:-1]
    later = order[1:]
    is_new = np.zeros(len(X), bool)
    for chunk in chunks(len(later), COMPARED_ROWS):
        is_new[1:][chunk] = keys[later[chunk]] != keys[earlier[chunk]]
    row_numbers = np.empty(len(X), int)
    row_numbers[order] = np.cumsum(is_new)
    return row_numbers


def _sort_keys(X: Array, Y: Array) -> Array:
    """A string of bytes for each row, which sorts as its numbers do: in one pass, not one a column.

    Big-endian floats sort like text once negative ones have all their bits flipped, and the others
    their sign bit. Every step works in place, since the table may be large.
    """
    rows = np.empty((len(X), X.shape[1] + Y.shape[1]))
    np.concatenate([X, Y], axis=1, out=rows)
    rows += 0.0  # −0 becomes 0
    bits = rows.view(np.int64)
    is_negative = bits < 0
    np.invert(bits, out=bits, where=is_negative)
    np.bitwise_or(bits, SIGN_BIT, out=bits, where=~is_negative)
    if np.little_endian:
        bits.byteswap(inplace=True)
    return bits.view(f"V{rows[0].nbytes}").ravel()


def clusters(row_numbers: Array, groups: Array | None) -> Array:
    """Number what a split keeps whole, from 0: the groups, or else the copies of a row.

    Copies of a row stay together, which makes a weight of 2 the same as a repeated row.
    Rows that recur often are cases of categorical data rather than copies. Holding out all of
    them would hide their pattern from the network, so they are split one by one.
    """
    if groups is not None:
        codes, _ = pd.factorize(groups, sort=True, use_na_sentinel=False)
        return codes
    copies = np.bincount(row_numbers)
    if copies.max() <= MOST_COPIES:
        without_gaps = np.cumsum(copies > 0) - 1
        return without_gaps[row_numbers]
    order = np.argsort(row_numbers, kind="stable")
    return np.argsort(order)


def merge_copies(rows: Array, row_numbers: Array, weight: Array) -> WeightedRows:
    """One copy of each distinct row among ``rows``, in sorted order, with their summed weight."""
    numbers = row_numbers[rows]
    total_weight = np.bincount(numbers, weight[rows])
    position = np.empty(len(row_numbers), int)
    position[numbers] = rows
    present = np.flatnonzero(total_weight)
    return WeightedRows(position[present], total_weight[present])


def _stratify(order: Array, classes: Array) -> Array:
    """Reorder so that every stretch holds the classes in proportion, and the first has them all."""
    position = np.empty(len(order))
    for label in np.unique(classes):
        in_class = classes == label
        count = in_class.sum()
        position[in_class] = np.arange(count) / (count + 0.5)
    return order[np.argsort(position, kind="stable")]


def _held_out_counts(n: int, fractions: tuple[float, float], are_groups: bool) -> list[int]:
    """How many of n clusters go to validation and to test.

    Of groups, a share above 0 gets at least one, provided that one is left to train on.
    """
    fewest = [int(fraction > 0) for fraction in fractions]
    counts = [_rounded_count(n, fraction) for fraction in fractions]
    if are_groups and n > sum(fewest):
        return [max(count, least) for count, least in zip(counts, fewest)]
    return counts


def _rounded_count(n: int, fraction: float) -> int:
    return int(n * fraction + 0.5 + 1e-9)  # halves round up, also where 0.15 × n falls just short


def _cut(order: Array, n_validation: int, n_test: int) -> Split:
    """Training first, then validation, then test. Nothing is held out if nothing would be left."""
    if n_validation + n_test >= len(order):
        n_validation = n_test = 0
    test_start = len(order) - n_test
    validation_start = test_start - n_validation
    return {
        "training": np.sort(order[:validation_start]),
        "validation": np.sort(order[validation_start:test_start]),
        "test": np.sort(order[test_start:]),
    }
