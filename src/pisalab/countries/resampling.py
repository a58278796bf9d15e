"""Intervals for a statistic of rows that belong to education systems."""

import numpy as np
import pandas as pd

from pisalab.stats.survey import TableStatistic, bootstrap, tabulate


def resample_systems(
    statistic: TableStatistic, rows: pd.DataFrame, key: str, seed: int
) -> pd.DataFrame:
    """The table of ``statistic(rows, weights)``, with intervals from resampling whole systems."""
    systems, _ = pd.factorize(rows.country)
    weightings = bootstrap(np.ones(len(rows)), systems, seed)
    return tabulate(statistic, [rows], weightings, [key])
