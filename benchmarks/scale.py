"""Five epochs of Levenberg–Marquardt with 20 inputs, as the rows grow."""

import tracemalloc
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.tools import reference_rows, seconds
from pisalab import NetworkRegressor


def measure() -> pd.DataFrame:
    """The time and the peak memory of a fit, at each size."""
    rows = []
    for n in (6_000, 60_000, 600_000):
        fit = partial(NetworkRegressor(max_epochs=5).fit, *reference_rows(n, 20))
        with threadpool_limits(1):
            time = min(seconds(fit) for _ in range(2))
            tracemalloc.start()
            fit()
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        rows.append((n, time, 1e6 * time / n, peak_bytes / 1e6))
    return pd.DataFrame(rows, columns=["rows", "seconds", "µs per row", "peak MB beyond the data"])
