"""Notebook 10 on the 41 countries of PISA 2003: regression, splines and the network, from a cold cache.

It needs `pisa2003_41_countries.rds`, the 2003 students of the R package learningtower, in the folder
that PISALAB_DATA names. The memory is the peak of the sum over all the run's processes.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.tools import cold_cache

PREDICTORS = "escs,gender,mother_educ,father_educ,book,computer,internet"


def measure() -> pd.DataFrame:
    file = Path(os.environ.get("PISALAB_DATA", ""), "pisa2003_41_countries.rds")
    if not file.exists():
        return pd.DataFrame({"skipped": [f"There is no {file}."]})
    with cold_cache() as folder:
        return watched(file, f"{folder}/run")


def watched(file: Path, out: str) -> pd.DataFrame:
    values = {"data": file, "outcome": "math", "predictors": PREDICTORS, "by": "country"}
    words = [word for name, value in values.items() for word in ("-p", name, str(value))]
    start, cpu, peak = time.perf_counter(), {}, 0
    process = psutil.Popen([sys.executable, "-m", "pisalab", "run", "10", *words, "--out", out])
    while process.poll() is None:
        with suppress(psutil.Error):  # a process may end while it is looked at
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in tree}
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, "pisalab run 10")
    seconds = time.perf_counter() - start
    return pd.DataFrame([{"seconds": seconds, "cpu_s": sum(cpu.values()), "peak_gb": peak / 1e9}])
