"""Notebook 04's sound sweep at 50 repeats with a cold cache, start of the workers included."""

from functools import partial

import pandas as pd

from benchmarks.tools import cold_cache, seconds
from pisalab import NetworkRegressor, load_sample, sweep
from pisalab.normalize import NORMALIZERS
from pisalab.papers import aksu


def measure() -> pd.DataFrame:
    models = {name: NetworkRegressor(**aksu.NETWORK, normalizer=name) for name in NORMALIZERS}
    rows = []
    for jobs in (1, 2):
        job = partial(sweep, models, load_sample(), aksu.SIZES, 50, jobs=jobs)
        with cold_cache():
            rows.append((jobs, seconds(job), seconds(job)))
    table = pd.DataFrame(rows, columns=["jobs", "seconds", "seconds again, from the cache"])
    return table.assign(speedup=table.seconds[0] / table.seconds)
