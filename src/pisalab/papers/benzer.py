"""Benzer and Benzer (2017): their countries, a replica of their search, and their claims' rules."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, RegressorMixin, clone

from pisalab.cache import Store
from pisalab.compute.digest import digest
from pisalab.compute.workers import seed_for
from pisalab.datasets.sample import Arrays
from pisalab.evaluate.crossfit import assign_folds as deal
from pisalab.network import StallWarning
from pisalab.normalize import make_normalizer
from pisalab.papers.claims import Judgement, Ruling, above, judge
from pisalab.words import word

CITATION = (
    "Benzer, S., and Benzer, R. (2017). Examination of international PISA test results with "
    "artificial neural networks and regression methods. Savunma Bilimleri Dergisi, 16(2)."
)
#: The members of 2012 and the partners that come nearest to the paper's 40 countries.
COUNTRIES = (  # noqa: SIM905
    "AUS BEL BRA CAN CHE CHL CZE DEU DNK ESP EST FIN FRA GBR GRC HUN IDN IRL ISL ISR ITA JPN KOR "
    "LUX MEX NLD NOR NZL POL PRT SVK SVN SWE TUR USA"
).split()
SUBJECT, YEARS = "science", [2006, 2009, 2012]
LAYERS, NEURONS = range(1, 11), range(1, 21)
FEWEST_REPEATS, INNER_FOLDS = 5, 4


def quietly(model: Any, X: Any, y: Any, **extras: Any) -> Any:
    """A fitted copy. Stalls are common on so few rows, so the notebooks count them instead."""
    with warnings.catch_warnings(action="ignore", category=StallWarning):
        return clone(model).fit(X, y, **extras)


def replica(network: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
    """The network fitted as the paper did, scaled on all rows on purpose, and its outputs for them."""
    target = make_normalizer("adjusted_minmax").fit(y[:, None])
    X = make_normalizer("adjusted_minmax").fit_transform(X)
    fitted = quietly(network, X, target.transform(y[:, None]))
    return fitted, target.inverse_transform(fitted.predict(X))[:, 0]


class LastMean(RegressorMixin, BaseEstimator):
    """Says that nothing changes: its prediction is the last column."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "LastMean":
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, -1]


class Searched(RegressorMixin, BaseEstimator):
    """The mean of several ``starts`` of a network, at the shape that inner folds of groups choose.

    >>> from pisalab import NetworkRegressor
    >>> x = np.linspace(-3, 3, 60)
    >>> model = Searched(NetworkRegressor(), [(1,), (5,)])
    >>> model.fit(x[:, None], x**2, groups=np.arange(60)).shape_
    (5,)
    """

    def __init__(self, network: Any, shapes: list, starts: int = 1, random_state: int = 0) -> None:
        self.network, self.shapes, self.starts = network, shapes, starts
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> "Searched":
        rows, seed = Arrays(X, y, np.ones(len(y)), groups, ()), self.random_state
        search = partial(_best_shape, self.network, self.shapes, rows, seed)
        # Through the cache, so that models which differ only in their starts share one search.
        self.shape_ = Store("fits").remember(search, digest(search))
        seeds = [seed_for(seed, start) for start in range(self.starts)]
        self.networks_ = [_fitted(self.network, self.shape_, rows, seed) for seed in seeds]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.mean([network.predict(X) for network in self.networks_], axis=0)


def _best_shape(network: Any, shapes: list, rows: Arrays, seed: int) -> tuple:
    dealt = deal(pd.factorize(rows.groups)[0], INNER_FOLDS, seed)

    def error(shape: tuple, k: int) -> float:
        fitted = _fitted(network, shape, rows.rows(dealt != k), seed_for(seed, 1, k))
        return np.sum((fitted.predict(rows.X[dealt == k]) - rows.y[dealt == k]) ** 2)

    return min(shapes, key=lambda shape: sum(error(shape, k) for k in range(INNER_FOLDS)))


def _fitted(network: Any, shape: tuple, rows: Arrays, seed: int) -> Any:
    network = clone(network).set_params(hidden_layer_sizes=shape, random_state=seed)
    return quietly(network, rows.X, rows.y, groups=rows.groups)


def network_wins(won: pd.Series, held_out: pd.DataFrame, obstacle: str) -> Judgement:
    """B1, from whether each search's winner beats regression, and from the held-out errors."""

    def rule(protocol: str) -> Ruling:
        if protocol == "paper":
            ends = binomtest(int(won.sum()), len(won)).proportion_ci()
            quantity = f"the share of {len(won)} searches whose winner beats regression"
            return Ruling([above("all rows", quantity, (won.mean(), *ends), 0.5)])
        lead = _lead(held_out.set_index("model").loc["bayesian"], "minus_regression")
        quantity = "regression's MSE minus the Bayesian network's"
        return Ruling([above("held-out countries", quantity, lead, 0)])

    return judge("B1", rule, obstacle, 2)


def can_forecast(pooled: pd.DataFrame, obstacle: str) -> Judgement:
    """B2, from each model's errors over all systems and cycles."""

    def rule(protocol: str) -> Ruling:
        if protocol == "paper":
            return Ruling([], "The paper made no forecast.")
        rows = pooled.set_index("model")
        fitted = rows.drop("carry_forward")
        leads = {word(model): _lead(row, "minus_carry_forward") for model, row in fitted.iterrows()}
        quantity = "the MSE of repeating the last mean minus the model's"
        return Ruling(
            [above(model, quantity, lead, 0) for model, lead in leads.items()],
            f"In science the models have an R² of at least {fitted.r2.min():.2f}, and the last mean "
            f"one of {rows.r2.carry_forward:.2f}. The intervals speak of these cycles only.",
            at="for",
        )

    return judge("B2", rule, obstacle, 1)


def _lead(row: pd.Series, excess: str) -> tuple[float, float, float]:
    return -row[excess], -row[f"{excess}_high"], -row[f"{excess}_low"]
