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
Outcome = tuple[int, Any, list[tuple[type, str]]]  # a task's place, its result and its warnings
WORTH_WORKERS = 5  # seconds of work: starting them costs about half of that


def seed_for(*keys: int) -> int:
    """A seed that depends on what is being fitted, and not on who fits it or when."""
    return int(np.random.SeedSequence([len(keys), *keys]).generate_state(1)[0])


def check_jobs(jobs: int | None) -> None:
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

    A result is stored at once under the digest of the function and its arguments, so an
    interrupted study resumes. Only this process touches the store; workers may be anywhere.
    """
    store, keys = Store("fits"), _keys(function, tasks)
    found: list[Any] = [key and store.get(key) for key in keys]
    if todo := [i for i, outcome in enumerate(found) if not outcome]:
        with closing(_outcomes([(i, function, tasks[i]) for i in todo], jobs, scheduler)) as done:
            for i, *outcome in progress(done, what, len(todo)):
                found[i] = store.put(keys[i], outcome) if keys[i] else outcome
    for category, message in dict.fromkeys(note for _, notes in found for note in notes):
        warnings.warn(message, category, stacklevel=3)
    return [result for result, _ in found]


def _outcomes(calls: list[tuple], jobs: int, scheduler: str) -> Generator[Outcome, None, None]:
    """Unless ``jobs`` is set, short tasks run here until it pays to start workers."""
    alone, done, start = _alone(), 0, time.monotonic()
    is_patient = jobs == -1 and not scheduler and len(calls) >= 3 * joblib.cpu_count()
    before = alone.seconds
    while is_patient and done < len(calls) and alone.seconds < WORTH_WORKERS:
        yield _run(*calls[done])
        done += 1
        alone.seconds = before + (time.monotonic() - start) * len(calls) / max(done, 3)
    if rest := calls[done:]:
        with _workers(len(rest), jobs, scheduler) as parallel:
            yield from parallel(joblib.delayed(_run)(*call) for call in rest)


@cache
def _alone() -> SimpleNamespace:
    """The work done and foreseen without workers. As a variable, it would enter the cache's keys."""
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


def _run(i: int, function: Callable[..., Any], task: tuple) -> Outcome:
    # One thread: BLAS would fight the other workers, and round differently from one setting of
    # jobs to the next. A diverged fit is not warned of because every table counts them.
    with _threads().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", DivergenceWarning)
        # Copies are contiguous, as they are in a worker: sums over a view round differently.
        result = function(*deepcopy(task))
    return i, result, [(note.category, str(note.message)) for note in caught]


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


def _code(modules: list[str]) -> str:
    """The package's numerical code as this process has it, with any patch or added trainer."""
    members = (item for module in modules for item in vars(import_module(module)).items())
    skipped = ("__", "Sample")  # which only annotates, and reaches all of the readers
    return digest([value for name, value in members if not name.startswith(skipped)])


@contextmanager
def _workers(tasks: int, jobs: int, scheduler: str) -> Iterator[Callable[..., Any]]:
    check_jobs(jobs)
    if scheduler:
        with _cluster(scheduler), joblib.parallel_config(backend="dask"):
            yield _same_code(joblib.Parallel(-1, return_as="generator_unordered"))
        return
    count = min(joblib.effective_n_jobs(jobs), joblib.cpu_count(), tasks)
    yield _same_code(joblib.Parallel(count, return_as="generator_unordered", max_nbytes=None))


def _same_code(parallel: joblib.Parallel) -> joblib.Parallel:
    """These workers, unless they would not see what was changed in this process."""
    modules = sorted(filter(NUMERICAL.match, sys.modules))
    if parallel.n_jobs == 1 or [*parallel([joblib.delayed(_code)(modules)])] == [_code(modules)]:
        return parallel
    warnings.warn("The workers' code differs from this process's, so it fits alone.", stacklevel=2)
    return joblib.Parallel(1, "sequential", return_as="generator")


def _cluster(scheduler: str) -> Any:
    try:
        return import_module("distributed").Client(scheduler, timeout=10)
    except ImportError:
        raise InputError("scheduler needs Dask: install pisalab with its extra, [dask].") from None
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: no Dask scheduler answers at {scheduler}.") from error
