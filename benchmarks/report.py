"""Whole runs, each from a cold cache unless it says otherwise."""

import subprocess
import sys
from functools import partial

import pandas as pd

from benchmarks.tools import cold_cache, seconds

RUNS = {"--quick": ["--quick"], "notebooks 08 and 09": ["08", "09"], "default": []}


def measure() -> pd.DataFrame:
    rows = []
    for name, arguments in RUNS.items():
        with cold_cache() as folder:
            command = [sys.executable, "-m", "pisalab", "run", *arguments, "--out", f"{folder}/run"]
            job = partial(subprocess.run, command, check=True, capture_output=True)
            rows.append((name, seconds(job)))
            if name == "default":
                rows.append(("default again, from the cache", seconds(job)))
    return pd.DataFrame(rows, columns=["run", "seconds"])
