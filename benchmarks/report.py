"""Seconds of whole commands. PISALAB_PEER names the Python of another version to set beside this."""

import os
import subprocess
import sys
from functools import partial

import pandas as pd

from benchmarks.tools import cold_cache, seconds

RUNS = {
    "default, cold": [],
    "default, from the cache": [],
    "a misspelt parameter": ["-p", "contry", "X"],
}


def measure() -> pd.DataFrame:
    table = pd.DataFrame({"run": list(RUNS), "ours": timed(sys.executable)})
    if peer := os.environ.get("PISALAB_PEER"):
        table = table.assign(peer=timed(peer)).eval("times_faster = peer / ours")
    return table


def timed(python: str) -> list[float]:
    times = []
    with cold_cache() as folder:
        own = os.environ | ({} if python == sys.executable else {"PYTHONPATH": ""})
        for arguments in RUNS.values():
            command = [python, "-m", "pisalab", "run", *arguments]
            options = {"cwd": folder, "env": own, "check": not arguments, "capture_output": True}
            times.append(seconds(partial(subprocess.run, command, **options)))
    return times
