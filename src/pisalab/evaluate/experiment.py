"""Any function of your own, run on every combination of some factors."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import pandas as pd

from pisalab.compute.workers import run


def experiment(
    trial: Callable[..., Mapping[str, Any]],
    *,
    cache: bool = False,
    jobs: int = -1,
    scheduler: str = "",
    **factors: Iterable,
) -> pd.DataFrame:
    """A row for each combination of the factors, with the named results that ``trial`` returns.

    ``trial`` takes a value of each factor, in their order. A factor that is a dictionary gives
    ``trial`` its values, and the table its keys.

    Your own code runs anew each time. With ``cache``, the results of a notebook's ``trial`` are
    kept until its code changes, or a factor, or a function or variable that it names. Ask for that
    only if they depend on nothing else, such as a file or unseeded random numbers. A trial that
    uses a class or a module of yours is never cached.

    >>> experiment(lambda a, b: {"sum": a + b}, a={"ten": 10}, b=[1, 2], jobs=1)
         a  b  sum
    0  ten  1   11
    1  ten  2   12
    """
    levels = [_named_levels(factor) for factor in factors.values()]
    names = product(*(level.keys() for level in levels))
    tasks = list(product(*(level.values() for level in levels)))
    results = run(trial, tasks, "experiment", jobs, scheduler, cache_functions=cache)
    rows = []
    for combination, result in zip(names, results):
        row = dict(zip(factors, combination))
        row.update(result)
        rows.append(row)
    return pd.DataFrame(rows)


def _named_levels(factor: Iterable) -> Mapping[Any, Any]:
    """Each level of a factor, under the name that it gets in the table."""
    if isinstance(factor, Mapping):
        return factor
    return {level: level for level in factor}
