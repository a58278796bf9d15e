"""One country's 110 columns from a generated SAV of 600,000 × 1,100 (needs 6 GB of disk, Linux)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
from polars_readstat import write_readstat

from benchmarks.tools import cold_cache, in_new_process, seconds
from pisalab import read_table

COUNTRIES, ROWS_EACH = 80, 7_500
NAMES = [f"V{i}" for i in range(1099)]
WANTED = ["CNT", *NAMES[::10][:109]]


def measure() -> pd.DataFrame:
    with cold_cache() as folder:
        in_new_process(generate, path := Path(folder, "all.sav"))
        jobs = {"pyreadstat with usecols": peer, "pisalab": ours, "pisalab again": ours}
        rows = [(name, *in_new_process(job, path)) for name, job in jobs.items()]
    return pd.DataFrame(rows, columns=["reader", "seconds", "peak MB"])


def generate(path: Path) -> None:
    """A quarter of the columns are scores, and the rest answers from 1 to 4."""
    rng, n = np.random.default_rng(0), COUNTRIES * ROWS_EACH
    columns = {"CNT": np.repeat([f"C{country:02}" for country in range(COUNTRIES)], ROWS_EACH)}
    for i, name in enumerate(NAMES):
        columns[name] = rng.integers(1, 5, n, np.int8) if i % 4 else rng.standard_normal(n)
    write_readstat(pl.DataFrame(columns), str(path))


def peer(path: Path) -> tuple[float, float]:
    def read() -> None:
        frame, _ = pyreadstat.read_sav(path, usecols=WANTED)
        assert frame[frame.CNT == "C40"].shape == (ROWS_EACH, 110)

    return seconds(read), _peak()


def ours(path: Path) -> tuple[float, float]:
    def read() -> None:
        assert read_table(path, WANTED, "C40").shape == (ROWS_EACH, 110)

    return seconds(read), _peak()


def _peak() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000
