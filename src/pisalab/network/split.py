"""Dividing rows into training, validation and test."""

import numpy as np
import pandas as pd

from pisalab.network.layers import Array
from pisalab.network.scaling import chunks

MOST_COPIES = 5


def toolbox_split(
    n: int, fractions: tuple[float, float], rng: np.random.RandomState
) -> dict[str, Array]:
    """The split of MATLAB's ``dividerand``: one uniform for each row, ranked and cut."""
    return _cut(np.argsort(rng.random_sample(n)), *(_share(n, part) for part in fractions))


def distinct_rows(X: Array, Y: Array) -> Array:
    """Number the distinct rows in sorted order, so that no fit depends on the order of its rows."""
    rows = np.empty((len(X), X.shape[1] + Y.shape[1]))
    np.concatenate([X, Y], axis=1, out=rows)
    # As big-endian bytes, with the bits of negative numbers flipped, rows sort like text: one pass.
    bits = np.add(rows, 0.0, out=rows).view(np.int64)  # −0 becomes 0
    np.invert(bits, out=bits, where=(negative := bits < 0))
    np.bitwise_or(bits, np.int64(-(2**63)), out=bits, where=~negative)
    texts = (bits.byteswap(True) if np.little_endian else bits).view(f"S{rows[0].nbytes}").ravel()
    order, numbers = np.argsort(texts), np.empty(len(X), int)
    differs = np.zeros(len(X), bool)
    for at in chunks(len(X) - 1):
        differs[1:][at] = texts[order[1:][at]] != texts[order[at]]
    numbers[order] = np.cumsum(differs)
    return numbers


def split_rows(
    distinct: Array,
    used: Array,
    groups: Array | None,
    classes: Array | None,
    fractions: tuple[float, float],
    rng: np.random.RandomState,
) -> dict[str, Array]:
    """Split the ``used`` rows at random, keeping groups whole or else classes in proportion."""
    units = whole_units(distinct[used], None if groups is None else groups[used])
    n = units.max() + 1
    order = rng.permutation(n)
    counts = [_share(n, part) for part in fractions]
    if groups is not None and n > sum(part > 0 for part in fractions):
        counts = [max(count, part > 0) for count, part in zip(counts, fractions)]
    elif groups is None and classes is not None:
        labels = np.empty(n, int)
        labels[units] = classes[used]
        order = _interleave(order, labels[order])
    parts, place = _cut(order, *counts), np.empty(n, int)
    for i, part in enumerate(parts.values()):
        place[part] = i
    return {name: used[place[units] == i] for i, name in enumerate(parts)}


def whole_units(distinct: Array, groups: Array | None) -> Array:
    """Number what a split keeps whole: the groups, or else the copies of a row.

    Copies of a row stay together, which makes a weight of 2 the same as a repeated row.
    Rows that recur often are cases of categorical data rather than copies. Holding out all of
    them would hide their pattern from the network, so they are split one by one.
    """
    if groups is not None:
        return pd.factorize(groups, sort=True, use_na_sentinel=False)[0]
    copies = np.bincount(distinct)
    if copies.max() <= MOST_COPIES:
        return (np.cumsum(copies > 0) - 1)[distinct]
    return np.argsort(np.argsort(distinct, kind="stable"))


def _interleave(order: Array, labels: Array) -> Array:
    """Reorder so that every stretch holds the classes in proportion, and the first has them all."""
    position = np.empty(len(order))
    for label in np.unique(labels):
        members = labels == label
        position[members] = np.arange(members.sum()) / (members.sum() + 0.5)
    return order[np.argsort(position, kind="stable")]


def _share(n: int, fraction: float) -> int:
    return int(n * fraction + 0.5 + 1e-9)  # halves round up, also where 0.15 × n falls just short


def _cut(order: Array, validation: int, test: int) -> dict[str, Array]:
    if validation + test >= len(order):
        validation = test = 0
    parts = np.split(order, [len(order) - validation - test, len(order) - test])
    return dict(zip(("training", "validation", "test"), map(np.sort, parts)))
