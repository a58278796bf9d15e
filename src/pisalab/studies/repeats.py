"""Running many fits: in parallel, with progress, and never the same block twice."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from importlib import import_module
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from pisalab.cache import Store
from pisalab.errors import InputError
from pisalab.network import DivergenceWarning
from pisalab.parameters import Settings


def seed_for(*keys: int) -> int:
    """A seed that depends on what is being fitted, and not on who fits it or when."""
    return int(np.random.SeedSequence([len(keys), *keys]).generate_state(1)[0])


def run_blocks(
    function: Callable[..., Any],
    tasks: Sequence[tuple],
    settings: Settings,
    what: str,
    cached: bool = True,
) -> list[Any]:
    """``function(*task)`` for each task, in order.

    A finished block is stored at once under its arguments and the versions of the code, so an
    interrupted study resumes. Only this process touches the store; workers may be anywhere.
    """
    store = Store("fits")
    keys = [
        store.key(function.__module__, function.__name__, task) if cached else "" for task in tasks
    ]
    results = [store.get(key) if cached else None for key in keys]
    todo = [i for i, result in enumerate(results) if result is None]
    if todo:
        store.trim()
        with _workers(settings) as parallel:
            # Copies are contiguous, as they are in a worker: sums over a view round differently.
            finished = parallel(joblib.delayed(_run)(i, function, deepcopy(tasks[i])) for i in todo)
            for i, result in tqdm(
                finished, what, len(todo), leave=False, delay=2, mininterval=1, ncols=78
            ):
                results[i] = store.put(keys[i], result) if cached else result
    return results


def _run(i: int, function: Callable[..., Any], task: tuple) -> tuple[int, Any]:
    # One thread: BLAS would fight the other workers, and round differently from one setting of
    # jobs to the next. A diverged fit is not warned of because every study counts them.
    with _threads().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", DivergenceWarning)
        return i, function(*task)


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _workers(settings: Settings) -> Iterator[Callable[..., Any]]:
    if not settings.scheduler:
        yield joblib.Parallel(settings.jobs, return_as="generator_unordered", max_nbytes=None)
        return
    try:
        client = import_module("distributed").Client(settings.scheduler, timeout=10)
    except ImportError:
        raise InputError("scheduler needs Dask: install pisalab with its extra, [dask].") from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"scheduler: no Dask scheduler answers at {settings.scheduler}."
        ) from error
    with client, joblib.parallel_config(backend="dask"):
        yield joblib.Parallel(-1, return_as="generator_unordered")
