"""Running many fits: in parallel, with progress, and never the same one twice."""

import hashlib
import pickle
import re
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from pisalab.cache import Store
from pisalab.compute.digest import digest
from pisalab.errors import InputError
from pisalab.network import DivergenceWarning
from pisalab.progress import progress

NUMERICAL = re.compile(r"pisalab\.(network\.|models\.(?!saved|rivals)|normalize|stats\.metrics)")

SECONDS_WORTH_WORKERS = 5  # of work: starting them costs about half of that
MIN_TASKS_PER_CORE = 3  # with fewer, timing the first task here would cost too much of the gain
MIN_TIMED_TASKS = 3  # the first may be slow only because it is the first
SCHEDULER_TIMEOUT_SECONDS = 10

Call = tuple[int, Callable[..., Any], tuple]  # a task's position, the function and its arguments
Caught = list[tuple[type, str]]  # the category and the message of each warning
Outcome = tuple[int, Any, Caught]  # a task's position, its result and its warnings


def seed_for(*keys: int) -> int:
    """A seed that depends on what is being fitted, and not on who fits it or when."""
    return int(np.random.SeedSequence([len(keys), *keys]).generate_state(1)[0])


def check_jobs(jobs: int | None) -> None:
    """Refuse a number of processes with which nothing would run."""
    if jobs == 0:
        raise InputError("jobs must be the number of processes, or -1 for one on each core.")


def run(
    function: Callable[..., Any],
    tasks: Sequence[tuple],
    what: str,
    jobs: int = -1,
    scheduler: str = "",
) -> list[Any]:
    """``function(*task)`` for each task, in order.

    ``what`` is the title of the progress bar, ``jobs`` the number of processes, and ``scheduler``
    the address of a Dask cluster to use in their place. Each distinct warning is given once.

    A result is stored at once under the digest of the function and its arguments, so an
    interrupted study resumes. Only this process touches the store; workers may be anywhere.
    """
    store = Store("fits")
    keys = _keys(function, tasks)
    finished: dict[int, tuple[Any, Caught]] = {}
    calls: list[Call] = []
    for position, key in enumerate(keys):
        stored = store.get(key) if key else None
        if stored:
            finished[position] = stored
        else:
            calls.append((position, function, tasks[position]))

    if calls:
        with closing(_outcomes(calls, jobs, scheduler)) as outcomes:
            for position, result, caught in progress(outcomes, what, len(calls)):
                finished[position] = (result, caught)
                if keys[position]:
                    store.put(keys[position], finished[position])

    results = []
    all_caught: Caught = []
    for position in range(len(tasks)):
        result, caught = finished[position]
        results.append(result)
        all_caught += caught
    for category, message in dict.fromkeys(all_caught):
        warnings.warn(message, category, stacklevel=3)
    return results


def _outcomes(calls: list[Call], jobs: int, scheduler: str) -> Generator[Outcome, None, None]:
    """The outcome of each call, as it finishes.

    Unless ``jobs`` or ``scheduler`` is set, short tasks run here until it pays to start workers.
    """
    remaining = calls
    is_automatic = jobs == -1 and not scheduler
    if is_automatic and len(calls) >= MIN_TASKS_PER_CORE * joblib.cpu_count():
        remaining = yield from _run_until_workers_pay(calls)
    if remaining:
        with _workers(len(remaining), jobs, scheduler) as parallel:
            yield from parallel(joblib.delayed(_run)(*call) for call in remaining)


def _run_until_workers_pay(calls: list[Call]) -> Generator[Outcome, None, list[Call]]:
    """Run calls here while the work, done and forecast, is small. Returns the calls that are left."""
    alone = _alone()
    earlier_seconds = alone.seconds
    start = time.monotonic()
    done = 0
    while done < len(calls) and alone.seconds < SECONDS_WORTH_WORKERS:
        yield _run(*calls[done])
        done += 1
        elapsed = time.monotonic() - start
        forecast = elapsed * len(calls) / max(done, MIN_TIMED_TASKS)
        alone.seconds = earlier_seconds + forecast
    return calls[done:]


@cache
def _alone() -> SimpleNamespace:
    """The ``seconds`` of work that this process has done, or expects to do, without workers.

    It is kept behind a function because a variable of the module would enter the cache's keys.
    """
    return SimpleNamespace(seconds=0.0)


def _keys(function: Callable[..., Any], tasks: Sequence[tuple]) -> list[str]:
    """A key for each task, or none for a task that holds what cannot be digested."""
    digests = {}
    for place, value in {id(value): value for task in tasks for value in (function, *task)}.items():
        try:
            digests[place] = digest(value)
        except (TypeError, pickle.PicklingError):
            digests[place] = ""
    parts = ([digests[id(value)] for value in (function, *task)] for task in tasks)
    return [hashlib.sha256("".join(p).encode()).hexdigest() if all(p) else "" for p in parts]


def _run(position: int, function: Callable[..., Any], task: tuple) -> Outcome:
    """Compute one task, here or in a worker, and keep its warnings for the main process."""
    # One thread: BLAS would fight the other workers, and round differently from one setting of
    # jobs to the next. A diverged fit is not warned of because every table counts them.
    with _threads().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", DivergenceWarning)
        # Copies are contiguous, as they are in a worker: sums over a view round differently.
        result = function(*deepcopy(task))
    return position, result, [(warning.category, str(warning.message)) for warning in caught]


@cache
def _threads() -> ThreadpoolController:
    """The numerical libraries' threads. Finding them is slow, so a process does it once."""
    return ThreadpoolController()


def _code(modules: list[str]) -> str:
    """The package's numerical code as this process has it, with any patch or added trainer."""
    members = (item for module in modules for item in vars(import_module(module)).items())
    skipped = ("__", "Sample")  # which only annotates, and reaches all of the readers
    return digest([value for name, value in members if not name.startswith(skipped)])


@contextmanager
def _workers(task_count: int, jobs: int, scheduler: str) -> Iterator[Callable[..., Any]]:
    """joblib's runner: on the Dask cluster, or on no more processes than cores or tasks."""
    check_jobs(jobs)
    if scheduler:
        with _cluster(scheduler), joblib.parallel_config(backend="dask"):
            parallel = joblib.Parallel(n_jobs=-1, return_as="generator_unordered")
            yield _same_code(parallel)
    else:
        processes = min(joblib.effective_n_jobs(jobs), joblib.cpu_count(), task_count)
        parallel = joblib.Parallel(processes, return_as="generator_unordered", max_nbytes=None)
        yield _same_code(parallel)


def _same_code(parallel: joblib.Parallel) -> joblib.Parallel:
    """These workers, unless they would not see what was changed in this process."""
    modules = sorted(filter(NUMERICAL.match, sys.modules))
    if parallel.n_jobs == 1 or [*parallel([joblib.delayed(_code)(modules)])] == [_code(modules)]:
        return parallel
    warnings.warn("The workers' code differs from this process's, so it fits alone.", stacklevel=2)
    return joblib.Parallel(1, "sequential", return_as="generator")


def _cluster(scheduler: str) -> Any:
    """A client of the Dask scheduler at this address."""
    try:
        distributed = import_module("distributed")  # optional, and slow to import
        return distributed.Client(scheduler, timeout=SCHEDULER_TIMEOUT_SECONDS)
    except ImportError:
        raise InputError("scheduler needs Dask: install pisalab with its extra, [dask].") from None
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: no Dask scheduler answers at {scheduler}.") from error
