"""scikit-learn's forest and boosting, each restrained as far as held-out groups ask for."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from pisalab.models.marginals import quantile_cuts
from pisalab.models.parts import Rows
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

# The forest.
SHRINKAGES = np.array([0, 3, 10, 30, 100, 300, 1000])  # in rows
BOOTSTRAP_SHARE = 0.6  # of the rows are drawn for a tree
FEWEST_BOOTSTRAP_ROWS = 1000  # or as many as a smaller table has

# Boosting.
BINS = 63
MOST_ROUNDS = 1000
PATIENCE = 15  # rounds without a new best, after which a trial stops
TRIAL_SPEED = 2  # a trial has this many times the learning rate, and so needs fewer rounds
ENOUGH_HELD_OUT = 300  # rows to stop on; a small table uses several of its parts in turn
LEAF_ROWS = 20  # at least, in a table with enough rows for MOST_LEAVES such leaves
MOST_LEAVES = 20
LARGEST_SEED = 2**31 - 1


@dataclass(eq=False, repr=False)
class BaseForest(SelfTuning):
    """The forest on a matrix of targets. See `ForestRegressor` for the parameters."""

    trees: int = 100
    max_features: float = 1 / 3
    leaf: int = 3

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.trees_: list[Any] = []
        values_by_tree = []
        held_out = np.zeros((len(SHRINKAGES), *rows.Y.shape))
        for training, validation in zip(rows.training, rows.validation):
            trees = self._grow(rows, training, rng)
            X = rows.X[validation].astype(np.float32)
            for tree in trees:
                values = _shrunk_values(tree)
                leaves = tree.apply(X)
                held_out[..., validation] += values[..., leaves] / len(trees)
                values_by_tree.append(values)
            self.trees_ += trees
        best = np.argmin([rows.loss(predicted) for predicted in held_out])
        self.shrinkage_ = SHRINKAGES[best]
        self.values_ = [values[best].copy() for values in values_by_tree]

    def _grow(self, rows: Rows, training: Array, rng: np.random.RandomState) -> list[Any]:
        """One part's trees. On class shares, the squared error splits as Gini's impurity does."""
        n_parts = len(rows.validation)
        n_rows = int(training.sum())
        n_features = rows.X.shape[1]
        fewest_features = min(2, n_features)
        bootstrap_rows = max(FEWEST_BOOTSTRAP_ROWS, int(BOOTSTRAP_SHARE * n_rows))
        forest = RandomForestRegressor(
            n_estimators=max(1, self.trees // n_parts),
            max_features=max(fewest_features, round(self.max_features * n_features)),
            min_samples_leaf=self.leaf,
            max_samples=min(n_rows, bootstrap_rows),
            random_state=rng,
        )
        targets = rows.Y.T[training]
        if not rows.is_classification:
            targets = targets[:, 0]
        forest.fit(rows.X[training], targets, sample_weight=rows.weight[training])
        return [estimator.tree_ for estimator in forest]

    def _outputs(self, X: Array) -> Array:
        X = X.astype(np.float32)
        by_tree = [values[:, tree.apply(X)] for tree, values in zip(self.trees_, self.values_)]
        return np.mean(by_tree, axis=0)


class ForestRegressor(SelfTuningRegressor, BaseForest):
    """A random forest: the mean of many decision trees, each grown on a random sample of the rows.

    Every split is shrunk towards its parent (Agarwal et al. 2022): the difference that it makes is
    divided by 1 + shrinkage / the parent's rows. Each fifth of the trees leaves out a fifth of the
    ``groups`` given to `fit`, on which the shrinkage is chosen.

    Parameters
    ----------
    trees : how many trees are averaged, rounded down to a multiple of 5. More give steadier
        predictions, and take longer.
    max_features : the share of the predictors that each split may choose from, drawn at random, and
        at least two of them. A smaller share makes the trees differ more.
    leaf : the fewest rows at the end of a branch. Larger leaves give smoother predictions.
    random_state : the seed of the fifths and of the trees.

    Attributes
    ----------
    shrinkage_ : the shrinkage that was chosen, in rows. 0 is an ordinary forest.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> ForestRegressor().fit(x, 5 * (x[:, 0] > 0)).predict([[-2], [2]]).round()
    array([0., 5.])
    """


class ForestClassifier(SelfTuningClassifier, BaseForest):
    """`ForestRegressor` for two or more classes.

    It takes the same parameters, which ``help(ForestRegressor)`` explains.
    """


def _shrunk_values(tree: Any) -> Array:
    """Each node's value, as shrinkages × outputs × nodes. A small parent's split counts for less.

    From the root down, it is the parent's value plus the share 1 / (1 + shrinkage / the parent's
    rows) of the difference between their means.
    """
    means = tree.value[:, :, 0].T
    values = np.tile(means, (len(SHRINKAGES), 1, 1))
    children = np.array([tree.children_left, tree.children_right])
    has_children = children[0] > 0
    level = np.array([0])
    while True:
        split_nodes = level[has_children[level]]
        if len(split_nodes) == 0:
            return values
        level = children[:, split_nodes].ravel()
        parents = np.tile(split_nodes, 2)
        share = 1 / (1 + SHRINKAGES[:, None, None] / tree.n_node_samples[parents])
        values[..., level] = values[..., parents] + share * (means[:, level] - means[:, parents])


@dataclass(eq=False, repr=False)
class BaseBoosting(SelfTuning):
    """Boosting on a matrix of targets. See `BoostingRegressor` for the parameters."""

    depth: int = 4
    max_features: float = 0.3
    learning_rate: float = 0.05

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.edges_ = [(cuts[1:] + cuts[:-1]) / 2 for cuts in quantile_cuts(rows.X, BINS)]
        rows = rows._replace(X=self._binned(rows.X))

        n_trials = math.ceil(ENOUGH_HELD_OUT / rows.validation[0].sum())
        trial_rounds = [
            self._trial_rounds(rows, training, validation, rng)
            for training, validation in zip(rows.training[:n_trials], rows.validation[:n_trials])
        ]
        self.rounds_ = max(1, round(TRIAL_SPEED * np.mean(trial_rounds)))

        booster = self._new_booster(
            rows, rng, learning_rate=self.learning_rate, max_iter=self.rounds_, early_stopping=False
        )
        X, y, weight = _with_labels(rows, slice(None))
        self.booster_ = booster.fit(X, y, sample_weight=weight)
        self.n_outputs_ = len(rows.Y)

    def _trial_rounds(
        self, rows: Rows, training: Array, validation: Array, rng: np.random.RandomState
    ) -> int:
        """The best number of rounds at twice the learning rate, which finds it in half the time."""
        booster = self._new_booster(
            rows,
            rng,
            learning_rate=TRIAL_SPEED * self.learning_rate,
            max_iter=MOST_ROUNDS,
            early_stopping=True,
            n_iter_no_change=PATIENCE,
        )
        X, y, weight = _with_labels(rows, training)
        X_val, y_val, weight_val = _with_labels(rows, validation)
        if rows.is_classification:  # a class that the training rows lack cannot be scored
            scorable = np.isin(y_val, y)
            X_val = X_val[scorable]
            y_val = y_val[scorable]
            weight_val = weight_val[scorable]
        if len(y_val) == 0 or np.ptp(y) == 0:
            return 0
        booster.fit(X, y, weight, X_val=X_val, y_val=y_val, sample_weight_val=weight_val)
        return int(np.argmax(booster.validation_score_))

    def _new_booster(self, rows: Rows, rng: np.random.RandomState, **options: Any) -> Any:
        kind: Any = HistGradientBoostingRegressor
        if rows.is_classification:
            kind = HistGradientBoostingClassifier
        return kind(
            max_depth=self.depth,
            max_features=float(self.max_features),
            min_samples_leaf=int(np.clip(len(rows.X) // MOST_LEAVES, 2, LEAF_ROWS)),
            random_state=rng.randint(LARGEST_SEED),
            **options,
        )

    def _binned(self, X: Array) -> Array:
        """Each value's bin. scikit-learn's own weighted binning would take as long as the boosting."""
        bins = [np.searchsorted(edges, column) for edges, column in zip(self.edges_, X.T)]
        return np.column_stack(bins)

    def _outputs(self, X: Array) -> Array:
        bins = self._binned(X)
        if self.n_outputs_ == 1:
            return self.booster_.predict(bins)[None]
        # A class whose rows had no weight was never fitted. A lone class still gets two columns.
        fitted_classes = self.booster_.classes_
        probabilities = np.zeros((self.n_outputs_, len(X)))
        probabilities[fitted_classes] = self.booster_.predict_proba(bins).T[: len(fitted_classes)]
        return probabilities


class BoostingRegressor(SelfTuningRegressor, BaseBoosting):
    """Gradient boosting: a sum of small decision trees, each fitted to the errors left so far.

    Each round adds one tree. The number of rounds is chosen on a held-out fifth of the ``groups``
    given to `fit` (in a small table, on several fifths), and the model is then fitted to all rows.

    Parameters
    ----------
    depth : the most splits from a tree's root to a leaf, and so the most predictors in one
        interaction. 1 allows no interactions.
    max_features : the share of the predictors that each split may choose from, drawn at random.
    learning_rate : the share of each tree's prediction that is added. A smaller one needs more rounds.
    random_state : the seed of the fifths and of the predictors that are drawn.

    Attributes
    ----------
    rounds_ : the number of rounds that was chosen.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> BoostingRegressor().fit(x, 5 + 5 * (x[:, 0] > 0)).predict([[-2], [2]]).round()
    array([ 5., 10.])
    """


class BoostingClassifier(SelfTuningClassifier, BaseBoosting):
    """`BoostingRegressor` for two or more classes.

    It takes the same parameters, which ``help(BoostingRegressor)`` explains.
    """


def _with_labels(rows: Rows, selection: Array | slice) -> tuple[Array, Array, Array]:
    """``X``, ``y`` and weights for scikit-learn, with a row for each class that has a share."""
    X = rows.X[selection]
    Y = rows.Y[:, selection]
    weight = rows.weight[selection]
    if not rows.is_classification:
        return X, Y[0], weight
    label, row = np.nonzero(Y)
    return X[row], label, weight[row] * Y[label, row]
