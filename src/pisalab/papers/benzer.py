"""Benzer and Benzer (2017): their countries, a replica of their search, and the rule of claim B1."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, RegressorMixin, clone

from pisalab.evaluate.crossfit import deal
from pisalab.evaluate.workers import seed_for
from pisalab.normalize import make_normalizer
from pisalab.papers.claims import Judgement, Ruling, above, judge

CITATION = "Benzer, S., and Benzer, R. (2017). Savunma Bilimleri Dergisi, 16(2)."
#: The members of 2012 and the partners that come nearest to the paper's 40 countries.
COUNTRIES = (  # noqa: SIM905
    "AUS BEL BRA CAN CHE CHL CZE DEU DNK ESP EST FIN FRA GBR GRC HUN IDN IRL ISL ISR ITA JPN KOR "
    "LUX MEX NLD NOR NZL POL PRT SVK SVN SWE TUR USA"
).split()
SUBJECT, YEARS = "science", [2006, 2009, 2012]
LAYERS, NEURONS = range(1, 11), range(1, 21)
FEWEST_SEARCHES = 5


def replica(network: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
    """The network fitted as the paper did, scaled on all rows on purpose, and its outputs for them."""
    target = make_normalizer("adjusted_minmax").fit(y[:, None])
    X = make_normalizer("adjusted_minmax").fit_transform(X)
    fitted = clone(network).fit(X, target.transform(y[:, None]))
    return fitted, target.inverse_transform(fitted.predict(X))[:, 0]


class LastMean(RegressorMixin, BaseEstimator):
    """Says that nothing changes: its prediction is the last column."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "LastMean":
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, -1]


class Searched(RegressorMixin, BaseEstimator):
    """The mean of several ``starts`` of a network, at the shape that inner folds of groups choose."""

    def __init__(
        self,
        network: Any,
        shapes: list[tuple],
        starts: int = 1,
        folds: int = 4,
        random_state: int = 0,
    ) -> None:
        self.network, self.shapes, self.starts = network, shapes, starts
        self.folds, self.random_state = folds, random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> "Searched":
        dealt = deal(pd.factorize(groups)[0], self.folds, self.random_state)

        def fitted(shape: tuple, rows: Any, *keys: int) -> Any:
            seed = seed_for(self.random_state, *keys)
            network = clone(self.network).set_params(hidden_layer_sizes=shape, random_state=seed)
            return network.fit(X[rows], y[rows], groups=groups[rows])

        def error(shape: tuple) -> float:
            misses = (
                fitted(shape, dealt != k, 1, k).predict(X[dealt == k]) - y[dealt == k]
                for k in range(self.folds)
            )
            return sum(miss @ miss for miss in misses)

        self.shape_ = min(self.shapes, key=error)
        self.networks_ = [fitted(self.shape_, slice(None), start) for start in range(self.starts)]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.mean([network.predict(X) for network in self.networks_], axis=0)


def network_wins(won: pd.Series, held_out: pd.DataFrame, obstacle: str) -> Judgement:
    """B1, from whether each search's winner beats regression, and from the held-out errors."""

    def rule(protocol: str) -> Ruling:
        if protocol == "paper":
            ends = binomtest(int(won.sum()), len(won)).proportion_ci()
            quantity = f"the share of {len(won)} searches whose winner beats regression"
            return Ruling([above("all rows", quantity, (won.mean(), *ends), 0.5)])
        row = held_out.set_index("model").loc["bayesian"]
        found = -row.minus_regression, -row.minus_regression_high, -row.minus_regression_low
        return Ruling(
            [above("held-out countries", "regression's MSE minus the Bayesian network's", found, 0)]
        )

    return judge("B1", rule, obstacle, 2)
