"""Notebook 04's sweep of 100 repeats with a cold cache, start of the workers included."""

from functools import partial

import pandas as pd

from benchmarks.tools import cold_cache, seconds
from pisalab import resolve
from pisalab.studies import sweep


def measure() -> pd.DataFrame:
    rows = []
    for jobs in (1, 2):
        job = partial(sweep.run, resolve("04_normalization_sweep", {"jobs": jobs, "repeats": 100}))
        with cold_cache():
            rows.append((jobs, seconds(job), seconds(job)))
    table = pd.DataFrame(rows, columns=["jobs", "seconds", "seconds again, from the cache"])
    return table.assign(speedup=table.seconds[0] / table.seconds)
