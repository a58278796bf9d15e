"""The network's SHAP values on 25 predictors, beside shap's: CPU ms a row on one thread, and error."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import shap
from threadpoolctl import threadpool_limits

from benchmarks.contest import READING
from pisalab import NetworkEnsemble, load_sample
from pisalab.evaluate.shap_values import shap_values
from pisalab.models.fitted import fit

ROWS = 50
REFERENCE_SEEDS = range(1, 101)  # each gives every background row one order and its reverse


def measure() -> pd.DataFrame:
    sample = load_sample("pisa2018-tur", outcome="READ", predictors=READING)
    fitted = fit(NetworkEnsemble(), sample)
    X = np.random.default_rng(0).permutation(sample.arrays().X)
    background = X[:100]
    rows = X[100 : 100 + ROWS]
    players = np.arange(X.shape[1])
    explainer = shap.PermutationExplainer(fitted.predict, background, seed=0)
    explainer(rows[:1])  # which compiles it

    def ours(seed: int = 0) -> np.ndarray:
        return shap_values(fitted, rows, background, players, seed)

    def theirs() -> np.ndarray:
        return explainer(rows, silent=True).values

    reference = np.mean([ours(seed) for seed in REFERENCE_SEEDS], axis=0)
    results = [timed("pisalab", ours, reference), timed("shap", theirs, reference)]
    return pd.DataFrame(results, columns=["by", "cpu_ms_a_row", "error_in_sd"])


def timed(name: str, compute: Callable[[], np.ndarray], reference: np.ndarray) -> tuple:
    with threadpool_limits(1):
        start = time.process_time()
        values = compute()
        seconds = time.process_time() - start
    error = np.sqrt(np.mean((values - reference) ** 2))
    return name, 1000 * seconds / ROWS, error / reference.std()
