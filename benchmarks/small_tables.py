"""Does the network ever fall behind regression on a small table? 50 tables of each kind."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.contest import WELLBEING, linear
from benchmarks.tools import cold_cache
from pisalab import cross_predict, load_sample, rivals
from pisalab.datasets.sample import Sample

TABLES = 50


def measure() -> pd.DataFrame:
    students = load_sample("pisa2018-tur", predictors=WELLBEING)
    kinds = {f"{n} students of 2018": partial(drawn, students, n) for n in (60, 200)}
    kinds |= {f"{n} rows of a linear truth": partial(line, n) for n in (60, 200)}
    gains = pd.DataFrame({kind: gains_of(make) for kind, make in kinds.items()})
    summary = {"mean_gain": gains.mean(), "se": gains.sem(), "lowest": gains.min()}
    return pd.DataFrame(summary | {"below_0.01": (gains < -0.01).sum()}).reset_index(names="tables")


def gains_of(make: Callable[[int], Sample]) -> list[float]:
    with cold_cache():
        held = (cross_predict(rivals(["network"]), make(seed), jobs=1) for seed in range(TABLES))
        return [result.scores().gain.iloc[-1] for result in held]


def drawn(sample: Sample, size: int, seed: int) -> Sample:
    return sample.keep(
        np.random.default_rng([size, seed]).permutation(len(sample.frame)) < size, ""
    )


def line(size: int, seed: int) -> Sample:
    return linear(size, [0.1, 0.3, 0.5, 0.7, 0.9][seed % 5], [size, seed])
