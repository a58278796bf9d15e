"""The network beside five of scikit-learn's, on the 25 predictors: medians of five turns each."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.neural_network import MLPRegressor

from benchmarks.contest import READING, scored
from pisalab import NetworkEnsemble, load_sample
from pisalab.evaluate.folds import assign_folds
from pisalab.models.ensemble import BATCH_ROWS


class FivePerceptrons(RegressorMixin, BaseEstimator):
    """The ensemble's recipe with scikit-learn's own networks: the same ramps, parts and decay."""

    def __init__(self, patience: int = 5, random_state: int = 0) -> None:
        self.patience = patience
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any, groups: Any) -> Self:
        """Train a network without each fifth of the groups."""
        self.recipe_ = NetworkEnsemble()
        self.recipe_._place_ramps(X)
        self.centre_ = y.mean()
        self.scale_ = y.std()
        standardized = ((y - self.centre_) / self.scale_).astype(np.float32)
        arrays = (self._encoded(X), standardized, sample_weight)
        _, group_codes = np.unique(groups, return_inverse=True)
        part_of_row = assign_folds(group_codes, 5, self.random_state)
        self.members_ = [self._member(arrays, part_of_row == part, seed=part) for part in range(5)]
        return self

    def _member(self, arrays: tuple, held_out: np.ndarray, seed: int) -> MLPRegressor:
        """scikit-learn divides its penalty by the batch size, and cannot stop on whole groups."""
        schedule = self.recipe_._schedule(len(held_out))
        network = MLPRegressor(
            hidden_layer_sizes=32,
            alpha=BATCH_ROWS * schedule.weight_decay,
            batch_size=BATCH_ROWS,
            learning_rate_init=schedule.learning_rate / 2,
            random_state=seed,
        )
        training = [array[~held_out] for array in arrays]
        validation = [array[held_out] for array in arrays]
        scores = []
        for epoch in range(schedule.max_epochs):
            network.partial_fit(*training)
            scores.append(network.score(*validation))
            if scores[-1] == max(scores):
                best_weights = [matrix.copy() for matrix in network.coefs_]
                best_biases = [vector.copy() for vector in network.intercepts_]
            if epoch - np.argmax(scores) >= self.patience:
                break
        network.coefs_ = best_weights
        network.intercepts_ = best_biases
        return network

    def _encoded(self, X: np.ndarray) -> np.ndarray:
        return self.recipe_.encode(X, np.float32)[:, :-1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The mean of the five networks, in the outcome's units."""
        inputs = self._encoded(X)
        predictions = [member.predict(inputs) for member in self.members_]
        return self.centre_ + self.scale_ * np.mean(predictions, axis=0)


def measure() -> pd.DataFrame:
    """Each model's CPU time and held-out R²."""
    sample = load_sample("pisa2018-tur", outcome="READ", predictors=READING)
    models = {"network": NetworkEnsemble(common_values=False)}
    models |= {f"five MLPs, patience {n}": FivePerceptrons(n) for n in (3, 8)}
    turns = pd.concat(scored("", sample, models) for _ in range(5)).groupby("model", sort=False)
    table = turns.cpu_s.agg(["median", "min", "max"]).assign(r2=turns.r2.mean())
    return table.assign(share=table["median"].network / table["median"]).reset_index()
