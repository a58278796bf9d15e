"""Is notebook 09's interval honest? 50 data sets of 150 schools of 33, under two known truths."""

import numpy as np
import pandas as pd

from benchmarks.tools import cold_cache
from pisalab.datasets.sample import Design
from pisalab.parameters import Settings
from pisalab.stats.paired import verdict
from pisalab.stats.survey import Weightings, fay
from pisalab.studies.comparison import score_table
from pisalab.studies.crossfit import cross_predict

SCHOOLS, SIZE, DATA_SETS = 150, 33, 50
LINEAR, BETWEEN = 0.2, 0.45  # shares of the variance, and of the residual variance


def measure() -> pd.DataFrame:
    rows = []
    with cold_cache():
        for curve in (0.0, 0.05):
            gains = pd.DataFrame([gain(curve, seed) for seed in range(DATA_SETS)])
            rows.append(
                {
                    "planted curve": curve,
                    "mean gain": gains.gain.mean(),
                    "SD of the gain": gains.gain.std(),
                    "mean SE": gains.gain_se.mean(),
                    "SE / SD": gains.gain_se.mean() / gains.gain.std(),
                    "declared better": np.mean(
                        [verdict(row, "gain") == "better" for _, row in gains.iterrows()]
                    ),
                }
            )
    return pd.DataFrame(rows)


def gain(curve: float, seed: int) -> pd.Series:
    design, weightings = survey(curve, np.random.default_rng(seed))
    held_out = cross_predict([design], Settings(seed=seed), ["regression", "network"])
    return score_table(held_out, weightings).iloc[-1]


def survey(curve: float, rng: np.random.Generator) -> tuple[Design, Weightings]:
    """Predictors and residuals both cluster in schools. Pairs of schools make Fay's replicates."""
    school = np.arange(SCHOOLS).repeat(SIZE)

    def clustered(between: float) -> np.ndarray:
        return np.sqrt(between) * rng.standard_normal(SCHOOLS)[school] + np.sqrt(
            1 - between
        ) * rng.standard_normal(len(school))

    X = np.column_stack([clustered(0.15) for _ in range(5)])
    y = np.sqrt(LINEAR / 5) * X.sum(axis=1) + np.sqrt(curve / 2) * (X[:, 0] ** 2 - 1)
    y += np.sqrt(1 - LINEAR - curve) * clustered(BETWEEN)
    weight = rng.lognormal(0, 0.4, SCHOOLS)[school]
    signs = (
        rng.choice([-0.5, 0.5], (SCHOOLS // 2, 80))[school // 2]
        * np.where(school % 2, 1, -1)[:, None]
    )
    return Design(X, y, weight, school, (False,) * 5), fay(weight, weight[:, None] * (1 + signs))
