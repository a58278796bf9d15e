"""Synthetic students in PISA's column layout, for machines that cannot get the real file.

A Gaussian copula with a school and a student level, set by aggregates of Turkey's 2015 sample
(``data/stand_in.json``). No row is, or comes from, a real student.
"""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from pisalab.datasets.conventions import DOMAINS, PISA
from pisalab.paths import bundled

CYCLE = next(cycle for cycle in PISA if cycle.year == 2015)


def generate(seed: int = 0) -> pd.DataFrame:
    """The stand-in: schools, weights, replicate weights, ten plausible values, and gaps."""
    model = json.loads((bundled("data") / "stand_in.json").read_text(encoding="utf-8"))
    rng = np.random.default_rng(seed)
    sizes = _quantile(model["school_size"], rng.random(model["schools"])).round().astype(int)
    school = np.repeat(np.arange(len(sizes)), sizes)
    columns: dict[str, Any] = {"CNT": "SYN", "CNTSCHID": school + 1.0}
    for name, shares in model["shares"].items():
        columns[name] = rng.choice(len(shares), len(school), p=np.divide(shares, sum(shares))) + 1.0
    columns |= _measures(model, school, rng) | _weights(model, school, rng)
    frame = _with_gaps(pd.DataFrame(columns), model, rng)
    codes = {name: dict(enumerate(words, 1)) for name, words in model["value_labels"].items()}
    frame.attrs = {"labels": model["labels"], "value_labels": codes}
    return frame


def _quantile(grid: list[float], share: np.ndarray) -> np.ndarray:
    return np.interp(share, (np.arange(len(grid)) + 0.5) / len(grid), grid)


def _measures(model: dict, school: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    def normal(covariance: list, n: int) -> np.ndarray:
        return rng.standard_normal((n, len(covariance))) @ np.linalg.cholesky(covariance).T

    scores = normal(model["between"], model["schools"])[school]
    scores += normal(model["within"], len(school))
    columns: dict[str, np.ndarray] = {}
    for (name, grid), z in zip(model["quantiles"].items(), scores.T):
        values = _quantile(grid, ndtr(z / z.std()))
        if name in DOMAINS:
            noise = rng.normal(0, model["draw_sd"][name], (10, len(z)))
            columns |= {f"PV{i}{name}": draw for i, draw in enumerate(values + noise, 1)}
        else:
            columns[name] = values
    return columns


def _weights(model: dict, school: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Fay's replicates: of each pair of schools, one counts half and the other one and a half."""
    weight = _quantile(model["school_weight"], rng.random(model["schools"]))[school]
    signs = rng.permuted(np.tile([-0.5, 0.5], (model["schools"], CYCLE.n_replicates // 2)), axis=1)
    factors = 1 + signs[school // 2] * np.where(school % 2, 1, -1)[:, None]
    replicates = {f"{CYCLE.replicate}{i}": weight * factor for i, factor in enumerate(factors.T, 1)}
    return {CYCLE.weight: weight} | replicates


def _with_gaps(frame: pd.DataFrame, model: dict, rng: np.random.Generator) -> pd.DataFrame:
    """Weaker students leave more questions blank, in the patterns seen most often."""
    intercept, slope = model["gap_logit"]
    has_gap = rng.random(len(frame)) < expit(intercept + slope * frame["PV1SCIE"])
    counts = np.array(list(model["gap_patterns"].values()))
    pattern = rng.choice(len(counts), len(frame), p=counts / counts.sum())
    for i, names in enumerate(model["gap_patterns"]):
        frame.loc[has_gap & (pattern == i), names.split()] = np.nan
    return frame
