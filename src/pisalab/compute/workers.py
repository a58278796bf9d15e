"""Running many fits: in parallel, with progress, and never the same one twice."""

import hashlib
import os
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from pisalab.cache import Store
from pisalab.compute.digest import can_travel, digest
from pisalab.compute.patches import Patches, patches
from pisalab.compute.versions import Unversioned, core_version
from pisalab.errors import InputError, check_jobs
from pisalab.network import DivergenceWarning
from pisalab.progress import CORES_TAKEN, RUNNER, progress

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


def run(
    function: Callable[..., Any],
    tasks: Sequence[tuple],
    what: str,
    jobs: int = -1,
    scheduler: str = "",
    cache_functions: bool = False,
) -> list[Any]:
    """``function(*task)`` for each task, in order.

    ``what`` is the title of the progress bar, ``jobs`` the number of processes, and ``scheduler``
    the address of a Dask cluster to use in their place. Each distinct warning is given once.

    A result is stored at once under the digest of the function and its arguments, so an
    interrupted study resumes. A task that runs the user's own code is not stored, unless that code
    is a notebook's functions and ``cache_functions`` is set. Only this process touches the store;
    workers may be anywhere.
    """
    check_jobs(jobs)
    store = Store("fits")
    patched = patches()
    keys = _keys(function, tasks, patched, cache_functions)
    finished: dict[int, tuple[Any, Caught]] = {}
    calls: list[Call] = []
    for position, key in enumerate(keys):
        stored = store.get(key) if key else None
        if stored:
            finished[position] = stored
        else:
            calls.append((position, function, tasks[position]))

    if calls:
        with closing(_outcomes(calls, patched, jobs, scheduler)) as outcomes:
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


def _keys(
    function: Callable[..., Any], tasks: Sequence[tuple], patched: Patches, cache_functions: bool
) -> list[str]:
    """A key for each task, which is empty if its result must not be stored."""
    if patched.replaced:
        return [""] * len(tasks)
    whole_tasks = [(function, *task) for task in tasks]
    digests = {}
    for identity, value in _distinct_values(whole_tasks).items():
        with suppress(Unversioned):
            digests[identity] = digest(value, patched.added, cache_functions)
    keys = []
    for task in whole_tasks:
        parts = [digests.get(id(value), "") for value in task]
        key = hashlib.sha256("".join(parts).encode()).hexdigest()
        keys.append(key if all(parts) else "")
    return keys


def _distinct_values(tasks: Sequence[tuple]) -> dict[int, Any]:
    """The tasks' values by their `id`. Many tasks share a large one, which is looked at once."""
    return {id(value): value for task in tasks for value in task}


def _outcomes(
    calls: list[Call], patched: Patches, jobs: int, scheduler: str
) -> Generator[Outcome, None, None]:
    """The outcome of each call, as it finishes. What the workers do not do is done here.

    Unless ``jobs`` or ``scheduler`` is set, short tasks run here until it pays to start workers.
    """
    remaining = calls
    is_automatic = jobs == -1 and not scheduler
    if is_automatic:
        remaining = yield from _run_while_cores_are_taken(remaining)
    if is_automatic and len(remaining) >= MIN_TASKS_PER_CORE * joblib.cpu_count():
        remaining = yield from _run_until_workers_pay(remaining)
    if remaining and (jobs != 1 or scheduler):
        remaining = yield from _run_on_workers(remaining, patched, jobs, scheduler)
    for call in remaining:
        yield _run(*call)


def _run_on_workers(
    calls: list[Call], patched: Patches, jobs: int, scheduler: str
) -> Generator[Outcome, None, list[Call]]:
    """Run the calls for which a worker has this process's code. Returns the calls that are left."""
    if patched.replaced:
        warnings.warn(
            "pisalab's code was changed after it was imported, so this process fits alone and "
            "caches nothing. If you edited its files, restart Python.",
            stacklevel=2,
        )
        return calls
    travelling = _travelling(calls, patched)
    if scheduler and len(travelling) < len(calls):
        warnings.warn(
            "Code from your own modules, and trainers or normalizers that you added, cannot be "
            "sent to the cluster, so this process fits what needs them.",
            stacklevel=2,
        )
    if not travelling:
        return calls
    left = {position: (position, function, task) for position, function, task in calls}
    version = core_version()
    refused = False
    with _workers(len(travelling), jobs, scheduler) as parallel:
        for outcome in parallel(joblib.delayed(_run_if_same)(version, call) for call in travelling):
            if outcome is None:
                refused = True
                continue
            position, _, _ = outcome
            del left[position]
            yield outcome
    if refused:
        warnings.warn(
            "A worker has other versions of Python, pisalab or its libraries, so this process "
            "fits in its place.",
            stacklevel=2,
        )
    return list(left.values())


def _travelling(calls: list[Call], patched: Patches) -> list[Call]:
    """The calls that can be sent to a worker with all of their code."""
    whole_tasks = [(function, *task) for _, function, task in calls]
    values = _distinct_values(whole_tasks)
    travels = {identity: can_travel(value, patched.added) for identity, value in values.items()}
    travelling = []
    for call, task in zip(calls, whole_tasks):
        if all(travels[id(value)] for value in task):
            travelling.append(call)
    return travelling


def _run_if_same(version: str, call: Call) -> Outcome | None:
    """A worker's outcome, or None if its code is not of the main process's version."""
    return _run(*call) if core_version() == version else None


def _run_while_cores_are_taken(calls: list[Call]) -> Generator[Outcome, None, list[Call]]:
    """Run calls here while `pisalab run` has other notebooks on the other cores. Returns those left."""
    folder = os.environ.get(RUNNER)
    done = 0
    while done < len(calls) and folder and Path(folder, CORES_TAKEN).exists():
        yield _run(*calls[done])
        done += 1
    return calls[done:]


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
    """The ``seconds`` of work that this process has done, or expects to do, without workers."""
    return SimpleNamespace(seconds=0.0)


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


@contextmanager
def _workers(task_count: int, jobs: int, scheduler: str) -> Iterator[Callable[..., Any]]:
    """joblib's runner: on the Dask cluster, or on no more processes than cores or tasks."""
    if scheduler:
        with _cluster(scheduler), joblib.parallel_config(backend="dask"):
            yield joblib.Parallel(n_jobs=-1, return_as="generator_unordered")
    else:
        processes = min(joblib.effective_n_jobs(jobs), joblib.cpu_count(), task_count)
        yield joblib.Parallel(processes, return_as="generator_unordered", max_nbytes=None)


def _cluster(scheduler: str) -> Any:
    """A client of the Dask scheduler at this address."""
    try:
        distributed = import_module("distributed")  # optional, and slow to import
        return distributed.Client(scheduler, timeout=SCHEDULER_TIMEOUT_SECONDS)
    except ImportError:
        raise InputError("scheduler needs Dask: install pisalab with its extra, [dask].") from None
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: no Dask scheduler answers at {scheduler}.") from error
