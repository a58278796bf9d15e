"""Synthetic students in PISA's column layout, for machines that cannot get the real file.

They come from a Gaussian copula: correlated normal scores, each the sum of a school's part and a
student's, are mapped onto each variable's quantiles. The parameters are aggregates of Turkey's 2015
sample (``data/stand_in.json``). No row is, or comes from, a real student.

Throughout, ``school`` holds each student's school, numbered from 0.
"""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from pisalab.datasets.conventions import DOMAINS, PISA
from pisalab.paths import bundled

#: The cycle whose column names the stand-in has.
CYCLE = next(cycle for cycle in PISA if cycle.year == 2015)
#: The share by which Fay's method raises or lowers a weight.
FAY_FACTOR = 0.5

Columns = dict[str, np.ndarray]


def generate(seed: int = 0) -> pd.DataFrame:
    """The stand-in: schools, weights, replicate weights, ten plausible values, and missing values."""
    model = json.loads((bundled("data") / "stand_in.json").read_text(encoding="utf-8"))
    rng = np.random.default_rng(seed)
    school = _schools(model, rng)
    columns: dict[str, Any] = {"CNT": "SYN", "CNTSCHID": school + 1.0}
    columns |= _categories(model, len(school), rng)
    columns |= _quantities(model, school, rng)
    columns |= _weights(model, school, rng)
    frame = _with_missing_values(pd.DataFrame(columns), model, rng)

    value_labels = {}
    for name, labels in model["value_labels"].items():
        value_labels[name] = dict(enumerate(labels, 1))
    frame.attrs = {"labels": model["labels"], "value_labels": value_labels}
    return frame


def _quantile(quantiles: list[float], share: np.ndarray) -> np.ndarray:
    """The value below which each share lies, interpolated between evenly spaced quantiles."""
    shares_of_quantiles = (np.arange(len(quantiles)) + 0.5) / len(quantiles)
    return np.interp(share, shares_of_quantiles, quantiles)


def _correlated_normal(covariance: list, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` rows of normal scores with this covariance matrix."""
    independent = rng.standard_normal((count, len(covariance)))
    return independent @ np.linalg.cholesky(covariance).T


def _schools(model: dict, rng: np.random.Generator) -> np.ndarray:
    """Each student's school, for schools of realistic sizes."""
    sizes = _quantile(model["school_size"], rng.random(model["schools"]))
    return np.repeat(np.arange(len(sizes)), sizes.round().astype(int))


def _categories(model: dict, n_students: int, rng: np.random.Generator) -> Columns:
    """Variables such as gender, coded from 1, and independent of everything else."""
    columns = {}
    for name, shares in model["shares"].items():
        probabilities = np.divide(shares, sum(shares))
        columns[name] = rng.choice(len(shares), n_students, p=probabilities) + 1.0
    return columns


def _quantities(model: dict, school: np.ndarray, rng: np.random.Generator) -> Columns:
    """The indices, and each domain's plausible values, which are a score plus noise."""
    school_part = _correlated_normal(model["between"], model["schools"], rng)
    student_part = _correlated_normal(model["within"], len(school), rng)
    normal_scores = school_part[school] + student_part
    columns = {}
    for (name, quantiles), scores in zip(model["quantiles"].items(), normal_scores.T):
        share_below = ndtr(scores / scores.std())
        values = _quantile(quantiles, share_below)
        if name in DOMAINS:
            noise = rng.normal(0, model["draw_sd"][name], (CYCLE.n_draws, len(school)))
            for number, plausible_value in enumerate(values + noise, 1):
                columns[f"PV{number}{name}"] = plausible_value
        else:
            columns[name] = values
    return columns


def _weights(model: dict, school: np.ndarray, rng: np.random.Generator) -> Columns:
    """The weight and Fay's replicates: of each pair of schools, one counts 0.5 and the other 1.5."""
    school_weights = _quantile(model["school_weight"], rng.random(model["schools"]))
    weight = school_weights[school]
    # Each pair goes one way in half of the replicates, and the other way in the rest.
    balanced = np.tile([-FAY_FACTOR, FAY_FACTOR], (model["schools"], CYCLE.n_replicates // 2))
    changes = rng.permuted(balanced, axis=1)
    pair = school // 2
    side_of_pair = np.where(school % 2 == 1, 1, -1)
    multipliers = 1 + changes[pair] * side_of_pair[:, None]
    columns = {CYCLE.weight: weight}
    for number, multiplier in enumerate(multipliers.T, 1):
        columns[f"{CYCLE.replicate}{number}"] = weight * multiplier
    return columns


def _with_missing_values(
    frame: pd.DataFrame, model: dict, rng: np.random.Generator
) -> pd.DataFrame:
    """Weaker students leave more questions blank, in the patterns seen most often."""
    intercept, slope = model["gap_logit"]
    probability = expit(intercept + slope * frame["PV1SCIE"])
    is_incomplete = rng.random(len(frame)) < probability
    patterns = model["gap_patterns"]  # the names that are missing together, and how often
    counts = np.array(list(patterns.values()))
    pattern_of_row = rng.choice(len(counts), len(frame), p=counts / counts.sum())
    for pattern, names in enumerate(patterns):
        frame.loc[is_incomplete & (pattern_of_row == pattern), names.split()] = np.nan
    return frame
