"""How replicate weights were made, which decides what their spread says of the sampling error."""

from collections.abc import Callable

import numpy as np

from pisalab.errors import InputError

#: For a number of replicates, what Σ(tᵣ − t)² is multiplied by to give the sampling variance.
FACTORS: dict[str, Callable[[int], float]] = {
    "fay": lambda count: 4 / count,
    "brr": lambda count: 1 / count,
    "jk1": lambda count: (count - 1) / count,
    "jk2": lambda count: 1.0,
}


def factor(method: str, replicates: np.ndarray) -> float:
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
