"""Timing side by side, and the reference job."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def medians(jobs: dict[str, Callable[[], Any]], rounds: int = 9) -> dict[str, float]:
    """The jobs take turns, so that a busy moment of the machine hits them all."""
    times = np.array([[seconds(job) for job in jobs.values()] for _ in range(rounds + 1)])
    return dict(zip(jobs, np.median(times[1:], axis=0)))


def reference_rows(n: int, inputs: int = 5, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A noisy curved outcome, of which about a quarter can be explained, as in PISA."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, inputs))
    signal = 0.4 * X[:, 0] + 0.45 * np.tanh(2 * X[:, 1]) + 0.15 * X[:, 2] * X[:, 3]
    return X, signal + 0.87 * rng.standard_normal(n)


@contextmanager
def cold_cache() -> Iterator[str]:
    with TemporaryDirectory() as folder, patch.dict(os.environ, PISALAB_CACHE=folder):
        yield folder


def pythons_to_time() -> dict[str, str]:
    """This Python, and that of the version that PISALAB_PEER names, if it is set."""
    pythons = {"ours": sys.executable}
    if "PISALAB_PEER" in os.environ:
        pythons["peer"] = os.environ["PISALAB_PEER"]
    return pythons


def environment_of(python: str) -> dict[str, str]:
    """The peer must import its own package, and its own notebooks."""
    return os.environ | ({} if python == sys.executable else {"PYTHONPATH": ""})


def cpu_seconds(python: str, *arguments: str) -> float:
    """Of a process and its children."""
    own = environment_of(python)
    before = os.times()
    subprocess.run([python, *arguments], env=own, cwd=own["PISALAB_CACHE"], check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])
