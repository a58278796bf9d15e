"""The network beside five of scikit-learn's, on the 25 predictors: medians of five turns each."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.neural_network import MLPRegressor

from benchmarks.contest import READING, scored
from pisalab import NetworkEnsemble, load_sample
from pisalab.evaluate.crossfit import deal


class FivePerceptrons(RegressorMixin, BaseEstimator):
    """The ensemble's recipe with scikit-learn's own networks: the same ramps, parts and decay."""

    def __init__(self, patience: int = 5, random_state: int = 0) -> None:
        self.patience, self.random_state = patience, random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any, groups: Any) -> Self:
        self.recipe_, self.centre_, self.scale_ = NetworkEnsemble(), y.mean(), y.std()
        self.recipe_._place_ramps(X)
        rows = self._encoded(X), ((y - self.centre_) / self.scale_).astype("f4"), sample_weight
        part = deal(np.unique(groups, return_inverse=True)[1], 5, self.random_state)
        self.members_ = [self._member(rows, part == k, k) for k in range(5)]
        return self

    def _member(self, rows: tuple, held: np.ndarray, seed: int) -> MLPRegressor:
        """scikit-learn divides its penalty by the batch size, and cannot stop on whole groups."""
        plan = self.recipe_._schedule(len(held))
        options = {
            "alpha": 256 * plan.decay,
            "batch_size": 256,
            "learning_rate_init": plan.rate / 2,
        }
        network, scores = (
            MLPRegressor(hidden_layer_sizes=32, random_state=seed, **options),
            [-np.inf],
        )
        training, validation = ([part[which] for part in rows] for which in (~held, held))
        while (
            len(scores) - 1 - np.argmax(scores) < self.patience and len(scores) <= plan.max_epochs
        ):
            scores.append(network.partial_fit(*training).score(*validation))
            if scores[-1] == max(scores):
                best = [[w.copy() for w in ws] for ws in (network.coefs_, network.intercepts_)]
        network.coefs_, network.intercepts_ = best
        return network

    def _encoded(self, X: np.ndarray) -> np.ndarray:
        return self.recipe_.encode(X, np.float32)[:, :-1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        Z = self._encoded(X)
        return self.centre_ + self.scale_ * np.mean([m.predict(Z) for m in self.members_], axis=0)


def measure() -> pd.DataFrame:
    sample = load_sample("pisa2018-tur", outcome="READ", predictors=READING)
    models = {"network": NetworkEnsemble()}
    models |= {f"five MLPs, patience {n}": FivePerceptrons(n) for n in (3, 8)}
    turns = pd.concat(scored("", sample, models) for _ in range(5)).groupby("model", sort=False)
    table = turns.cpu_s.agg(["median", "min", "max"]).assign(r2=turns.r2.mean())
    return table.assign(share=table["median"].network / table["median"]).reset_index()
