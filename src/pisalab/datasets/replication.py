"""How replicate weights were made, which decides what their spread says of the sampling error."""

from collections.abc import Callable

import numpy as np

from pisalab.errors import InputError

Array = np.ndarray
#: For a number of replicates, what Σ(tᵣ − t)² is multiplied by to give the sampling variance.
FACTORS: dict[str, Callable[[int], float]] = {
    "fay": lambda count: 4 / count,
    "brr": lambda count: 1 / count,
    "jk1": lambda count: (count - 1) / count,
    "jk2": lambda count: 1.0,
    "jk2-full": lambda count: 0.5,  # each of a pair is left out in turn
}


def jackknife(weight: Array, zone: Array, half: Array, is_full: Array) -> Array:
    """A replicate for each zone, which doubles one half and drops the other, and then its mirror.

    Rows that are not ``is_full`` have no mirrors, as in the IEA's studies up to 2011.

    >>> jackknife(np.array([3, 4]), np.array([7, 7]), np.array([1, 0]), np.array([True, True]))
    array([[6., 0.],
           [0., 8.]])
    """
    if not np.isin(half[~np.isnan(half)], (0, 1)).all():
        raise InputError(
            "JKREP must be 0 or 1. If another value means no answer, set missing to it."
        )
    inside = zone[:, None] == np.unique(zone[~np.isnan(zone)])
    change = inside * np.where(np.isnan(zone), np.nan, 2 * half - 1)[:, None]
    mirrors = [np.where(is_full[:, None], 1 - change, np.nan)] if is_full.any() else []
    return weight[:, None] * np.hstack([1 + change, *mirrors])


def factor(method: str, replicates: Array) -> float:
    """The method's factor, once the weights agree with it: only Fay's leave nobody out."""
    if method not in FACTORS:
        raise InputError(f"replication must be one of {', '.join(FACTORS)}, not {method!r}.")
    if (replicates == 0).any() and method == "fay":
        raise InputError(
            "The replicate weights hold zeros, so they are not Fay's, as PISA's are. "
            "Set replication to the method in the survey's manual: jk1 (one group left out), "
            "jk2 (one of a pair left out) or brr (half of the groups left out)."
        )
    if replicates.all() and method != "fay":
        raise InputError(
            f"replication: {method} leaves rows out, but these replicate weights hold no zeros. "
            "If they are Fay's, as PISA's are, set replication to fay."
        )
    return FACTORS[method](replicates.shape[1])
