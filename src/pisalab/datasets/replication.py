"""Replicate weights: the methods that make them, and whether a file's can be used.

An estimate t is computed once more under each replicate weight, which gives tᵣ. Its sampling
variance is factor × Σ(tᵣ − t)², and the method decides the factor.
"""

from collections.abc import Callable

import numpy as np

from pisalab.datasets.conventions import Conventions
from pisalab.errors import InputError

Array = np.ndarray
#: Each method's factor, as a function of the number of replicates.
FACTORS: dict[str, Callable[[int], float]] = {
    "fay": lambda count: 4 / count,
    "brr": lambda count: 1 / count,
    "jk1": lambda count: (count - 1) / count,
    "jk2": lambda count: 1.0,
    "jk2-full": lambda count: 0.5,  # each of a pair is left out in turn
}
#: The share by which the mean of a row's replicate weights may differ from its final weight.
TOLERANCE = 0.1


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
    has_zone = ~np.isnan(zone)
    is_in_zone = zone[:, None] == np.unique(zone[has_zone])  # rows × zones
    direction = np.where(has_zone, 2 * half - 1, np.nan)  # +1 doubles a weight, and −1 drops it
    change = is_in_zone * direction[:, None]
    multipliers = 1 + change
    if is_full.any():
        mirrors = np.where(is_full[:, None], 1 - change, np.nan)
        multipliers = np.hstack([multipliers, mirrors])
    return weight[:, None] * multipliers


def variance_factor(method: str, replicates: Array) -> float:
    """The method's factor, once the weights agree with it: only Fay's leave nobody out.

    Without replicates it is NaN.
    """
    if replicates.size == 0:
        return np.nan
    if method not in FACTORS:
        raise InputError(f"replication must be one of {', '.join(FACTORS)}, not {method!r}.")
    has_zeros = (replicates == 0).any()
    if method == "fay" and has_zeros:
        raise InputError(
            "The replicate weights hold zeros, so they are not Fay's, as PISA's are. "
            "Set replication to the method in the survey's manual: jk1 (one group left out), "
            "jk2 (one of a pair left out) or brr (half of the groups left out)."
        )
    if method != "fay" and not has_zeros:
        raise InputError(
            f"replication: {method} leaves rows out, but these replicate weights hold no zeros. "
            "If they are Fay's, as PISA's are, set replication to fay."
        )
    return FACTORS[method](replicates.shape[1])


def n_variances(method: str, assessment: str) -> int | None:
    """How many plausible values give the sampling variance, where None is all of them.

    With their jackknife of one replicate a zone, up to 2011, TIMSS and PIRLS took the first alone.

    >>> n_variances("jk2", "TIMSS"), n_variances("jk2-full", "TIMSS"), n_variances("jk2", "")
    (1, None, None)
    """
    if assessment in ("TIMSS", "PIRLS") and method == "jk2":
        return 1
    return None


def problem_with_count(count: int, conventions: Conventions, is_other_survey: bool) -> str:
    """Why this many replicate weights will not do, or nothing.

    Another survey, whose method the user has named, may have any number from two up.
    """
    expected = conventions.n_replicates
    if expected == 0:  # there are as many as the jackknife's zones give
        if count == 0:
            return f"The jackknife needs the columns {' and '.join(conventions.zones)}."
        return ""
    if count == expected or (is_other_survey and count >= 2):
        return ""
    problem = f"The file has {count} of the {expected} replicate weights."
    if count == 0:
        problem += " If it has them under another name, set replicates."
    return problem


def problem_with_values(replicates: Array, weight: Array, weight_name: str) -> str:
    """Why these are not usable replicates of the final weight, or nothing."""
    if np.isnan(replicates).any():
        return "Some replicate weights are missing."
    relative_difference = np.abs(replicates.mean(axis=1) / weight - 1)
    # A jackknife that doubles or drops a row once moves its mean by one part in their number.
    allowed = TOLERANCE + 1 / replicates.shape[1]
    if np.median(relative_difference) >= allowed:
        return f"The replicate weights do not belong to the weight {weight_name}."
    return ""
