"""scikit-learn's forest and boosting, each restrained as far as held-out groups ask for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from pisalab.models.tuning import Classifying, Regressing, Rows, SelfTuning, knots
from pisalab.network.layers import Array

SHRINKAGES = np.array([0, 3, 10, 30, 100, 300, 1000])  # in rows
BINS, MOST_ROUNDS, PATIENCE = 63, 1000, 15
ENOUGH_HELD_OUT = 300  # rows to stop on; a small table uses several of its parts in turn


@dataclass(eq=False, repr=False)
class BaseForest(SelfTuning):
    trees: int = 100
    max_features: float = 1 / 3
    leaf: int = 3

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.trees_, values = [], []
        predicted = np.zeros((len(SHRINKAGES), *rows.Y.shape))
        for fitted, held in zip(rows.fitted, rows.held):
            trees, X = self._grown(rows, fitted, rng), rows.X[held].astype(np.float32)
            for tree in trees:
                values.append(_shrunk(tree))
                predicted[..., held] += values[-1][..., tree.apply(X)] / len(trees)
            self.trees_ += trees
        best = np.argmin([rows.loss(candidate) for candidate in predicted])
        self.shrinkage_, self.values_ = SHRINKAGES[best], [value[best].copy() for value in values]

    def _grown(self, rows: Rows, fitted: Array, rng: np.random.RandomState) -> list[Any]:
        """On class shares, the squared error splits as Gini's impurity does."""
        forest = RandomForestRegressor(
            max(1, self.trees // len(rows.held)),
            max_features=max(min(2, rows.X.shape[1]), round(self.max_features * rows.X.shape[1])),
            min_samples_leaf=self.leaf,
            max_samples=min(int(fitted.sum()), max(1000, int(0.6 * fitted.sum()))),
            random_state=rng,
        )
        Y = rows.Y.T[fitted]
        forest.fit(rows.X[fitted], Y if rows.classes else Y[:, 0], rows.weight[fitted])
        return [tree.tree_ for tree in forest]

    def _outputs(self, X: Array) -> Array:
        X = X.astype(np.float32)
        leaves = [value[:, tree.apply(X)] for tree, value in zip(self.trees_, self.values_)]
        return np.mean(leaves, axis=0)


class ForestRegressor(Regressing, BaseForest):
    """A random forest whose every split is shrunk towards its parent (Agarwal et al. 2022).

    Each fifth of the trees leaves out a fifth of the ``groups``, on which the shrinkage is chosen.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> ForestRegressor().fit(x, 5 * (x[:, 0] > 0)).predict([[-2], [2]]).round()
    array([0., 5.])
    """


class ForestClassifier(Classifying, BaseForest):
    """`ForestRegressor` for two or more classes."""


def _shrunk(tree: Any) -> Array:
    """Each node's value, as shrinkages × outputs × nodes. A small parent's split counts for less."""
    means = tree.value[:, :, 0].T
    values = np.tile(means, (len(SHRINKAGES), 1, 1))
    children, level = np.array([tree.children_left, tree.children_right]), np.array([0])
    while len(split := level[children[0, level] > 0]):
        parents, level = np.tile(split, 2), children[:, split].ravel()
        trust = 1 / (1 + SHRINKAGES[:, None, None] / tree.n_node_samples[parents])
        values[..., level] = values[..., parents] + trust * (means[:, level] - means[:, parents])
    return values


@dataclass(eq=False, repr=False)
class BaseBoosting(SelfTuning):
    depth: int = 4
    max_features: float = 0.3
    learning_rate: float = 0.05

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.edges_ = [(cut[1:] + cut[:-1]) / 2 for cut in knots(rows.X, BINS)]
        rows = rows._replace(X=self._binned(rows.X))
        parts = list(zip(rows.fitted, rows.held))[: -(-ENOUGH_HELD_OUT // rows.held[0].sum())]
        self.rounds_ = max(1, round(2 * np.mean([self._stop(rows, *part, rng) for part in parts])))
        booster = self._booster(rows, rng, max_iter=self.rounds_, early_stopping=False)
        self.booster_ = booster.fit(*_labelled(rows, slice(None)))
        self.n_outputs_ = len(rows.Y)

    def _stop(self, rows: Rows, fitted: Array, held: Array, rng: np.random.RandomState) -> int:
        """The best number of rounds at twice the learning rate, which finds it in half the time."""
        booster = self._booster(rows, rng, max_iter=MOST_ROUNDS, early_stopping=True)
        booster.set_params(learning_rate=2 * self.learning_rate, n_iter_no_change=PATIENCE)
        training, (X, y, weight) = _labelled(rows, fitted), _labelled(rows, held)
        known = np.isin(y, training[1]) | (not rows.classes)
        if not known.any() or not np.ptp(training[1]):
            return 0
        booster.fit(*training, X_val=X[known], y_val=y[known], sample_weight_val=weight[known])
        return int(np.argmax(booster.validation_score_))

    def _booster(self, rows: Rows, rng: np.random.RandomState, **stopping: Any) -> Any:
        kind = HistGradientBoostingClassifier if rows.classes else HistGradientBoostingRegressor
        return kind(
            max_depth=self.depth,
            max_features=float(self.max_features),
            learning_rate=self.learning_rate,
            min_samples_leaf=int(np.clip(len(rows.X) // 20, 2, 20)),
            random_state=rng.randint(2**31 - 1),
            **stopping,
        )

    def _binned(self, X: Array) -> Array:
        """scikit-learn's own weighted binning would take as long as the boosting."""
        return np.column_stack([np.searchsorted(edges, x) for edges, x in zip(self.edges_, X.T)])

    def _outputs(self, X: Array) -> Array:
        if self.n_outputs_ == 1:
            return self.booster_.predict(self._binned(X))[None]
        chances = np.zeros((self.n_outputs_, len(X)))
        known = self.booster_.classes_
        chances[known] = self.booster_.predict_proba(self._binned(X)).T[: len(known)]
        return chances


class BoostingRegressor(Regressing, BaseBoosting):
    """Gradient boosting, stopped on a held-out fifth of the ``groups`` and refitted on all rows.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> BoostingRegressor().fit(x, 5 + 5 * (x[:, 0] > 0)).predict([[-2], [2]]).round()
    array([ 5., 10.])
    """


class BoostingClassifier(Classifying, BaseBoosting):
    """`BoostingRegressor` for two or more classes."""


def _labelled(rows: Rows, which: Any) -> tuple[Array, Array, Array]:
    """``X``, ``y`` and weights, with a row for each class that has a share."""
    X, Y, weight = rows.X[which], rows.Y[:, which], rows.weight[which]
    if not rows.classes:
        return X, Y[0], weight
    label, row = np.nonzero(Y)
    return X[row], label, weight[row] * Y[label, row]
