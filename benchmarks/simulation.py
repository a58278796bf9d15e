"""Is notebook 09's interval honest? 400 surveys of 160 schools of 12, under each of three truths."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.tools import cold_cache
from pisalab import cross_predict, load_sample
from pisalab.datasets.sample import Sample
from pisalab.evaluate.heldout import HeldOut
from pisalab.models.fitted import Fitted
from pisalab.models.rivals import rivals
from pisalab.stats.intervals import critical_value

SCHOOLS, SIZE, SURVEYS, FRESH = 160, 12, 400, 4000
CURVES = (0.0, 0.03, 0.072)  # shares of the variance, of which the network finds a part
LINEAR, BETWEEN, ERROR = 0.2, 0.45, 0.1  # of the variance, of the rest, and the test's own error
PREDICTORS, DRAWS = [f"x{i}" for i in range(5)], [f"draw{i}" for i in range(10)]


def measure() -> pd.DataFrame:
    return summary(pd.concat(trial(curve, seed) for curve in CURVES for seed in range(SURVEYS)))


def summary(trials: pd.DataFrame) -> pd.DataFrame:
    trials = trials.assign(
        miss=trials.gain - trials.truth,
        covered=trials.truth.between(trials.gain_low, trials.gain_high),
        plain=(trials.gain - trials.truth).abs() <= critical_value() * trials.plain_se,
    )
    table = trials.groupby(["assignments", "curve"]).agg(
        surveys=("gain", "size"),
        true_gain=("truth", "mean"),
        mean_gain=("gain", "mean"),
        sd_of_gain=("gain", "std"),
        sd_of_miss=("miss", "std"),
        mean_se=("gain_se", "mean"),
        covered=("covered", "mean"),
        covered_by_replicates_alone=("plain", "mean"),
    )
    return table.assign(se_ratio=table.mean_se / table.sd_of_miss).reset_index()


def trial(curve: float, seed: int) -> pd.DataFrame:
    """One survey, analysed as notebook 09 does, and again on its first assignment as in a quick run."""
    rng = np.random.default_rng([seed, round(1000 * curve)])
    sample = replace(template(), frame=survey(curve, rng))
    with cold_cache(), threadpool_limits(1):
        held = cross_predict(rivals(["network"]), sample, seed=seed, keep=True, jobs=1)
        truths = [true_gain(*pair, curve, rng) for pair in zip(*held.fitted.values())]
        first = replace(held, predicted={name: p[:, :1] for name, p in held.predicted.items()})
        rows = [reported(first, truths[:5]), reported(held, truths)]
    return pd.DataFrame(rows).assign(curve=curve)


@cache
def template() -> Sample:
    design = {"plausible_values": DRAWS, "weight": "w", "replicates": "rep", "group": "school"}
    return load_sample(survey(0, np.random.default_rng(0)), predictors=PREDICTORS, **design)


def reported(held: HeldOut, truths: list[float]) -> dict:
    return held.scores().iloc[-1].filter(like="gain").to_dict() | {
        "assignments": len(truths) // held.folds,
        "truth": np.mean(truths),
        "plain_se": replace(held, jackknife_predictions={}).scores().gain_se.iloc[-1],
    }


def true_gain(regression: Fitted, network: Fitted, curve: float, rng: np.random.Generator) -> float:
    """On students of fresh schools. Their noise costs both models the same, so it is left out."""
    X = rng.standard_normal((FRESH, len(PREDICTORS)))
    errors = [np.mean((m.predict(X) - expected(X, curve)) ** 2) for m in (regression, network)]
    return errors[0] - errors[1]


def expected(X: np.ndarray, curve: float) -> np.ndarray:
    return np.sqrt(LINEAR / 5) * X.sum(axis=1) + np.sqrt(curve / 2) * (X[:, 0] ** 2 - 1)


def survey(curve: float, rng: np.random.Generator) -> pd.DataFrame:
    """Scores of variance 1. Predictors and residuals both cluster in schools of unequal weight."""
    school = np.arange(SCHOOLS).repeat(SIZE)

    def clustered(between: float) -> np.ndarray:
        shared, own = rng.standard_normal(SCHOOLS)[school], rng.standard_normal(len(school))
        return np.sqrt(between) * shared + np.sqrt(1 - between) * own

    X, rest = np.column_stack([clustered(0.15) for _ in PREDICTORS]), 1 - LINEAR - curve
    score = expected(X, curve) + np.sqrt(rest) * clustered(BETWEEN)
    weight = rng.lognormal(0, 0.4, SCHOOLS)[school]
    signs = hadamard()[school // 2] * np.where(school % 2, 1, -1)[:, None]
    values = [X, plausible_values(score, X, rest, rng), weight[:, None] * (1 + signs / 2)]
    names = [*PREDICTORS, *DRAWS, *(f"rep{i + 1}" for i in range(80))]
    return pd.DataFrame(np.hstack(values), columns=names).assign(w=weight, school=school)


def plausible_values(
    score: np.ndarray, X: np.ndarray, rest: float, rng: np.random.Generator
) -> np.ndarray:
    """Draws from each student's posterior, given a noisy test, the school and a fitted regression."""
    tested = score + np.sqrt(ERROR) * rng.standard_normal(len(score))
    terms = np.column_stack([np.ones(len(X)), X, X[:, 0] ** 2])
    residual = (tested - terms @ np.linalg.lstsq(terms, tested)[0]).reshape(SCHOOLS, SIZE)
    gain = ERROR * np.linalg.inv(rest * BETWEEN + (rest * (1 - BETWEEN) + ERROR) * np.eye(SIZE))
    doubt = rng.multivariate_normal(
        np.zeros(SIZE), ERROR * (np.eye(SIZE) - gain), (len(DRAWS), SCHOOLS)
    )
    return (tested - (residual @ gain + doubt).reshape(len(DRAWS), -1)).T


def hadamard() -> np.ndarray:
    """Paley's orthogonal matrix of signs, of order 80."""
    signs = np.ones((80, 80))
    squares = np.isin((np.arange(79) - np.arange(79)[:, None]) % 79, np.arange(1, 79) ** 2 % 79)
    signs[1:, 1:] = np.where(squares, 1, -1)
    return signs
