"""scikit-learn's forest and boosting, each restrained as far as held-out groups ask for."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeRegressor

from pisalab.models.marginals import centre_and_scale, quantile_cuts
from pisalab.models.parts import Rows
from pisalab.models.ridge import best_ridge
from pisalab.models.tuning import SelfTuning, SelfTuningClassifier, SelfTuningRegressor
from pisalab.network.layers import Array

# The forest.
SHRINKAGES = np.array([0, 3, 10, 30, 100, 300, 1000])  # in rows
BOOTSTRAP_SHARE = 0.6  # of the rows are drawn for a tree
FEWEST_BOOTSTRAP_ROWS = 1000  # or as many as a smaller table has
LONG_TABLE_ROWS = 20_000
SMALL_BOOTSTRAP_ROWS = 5000  # are enough in a long table, if its outcome is noisy
NOISY_SHRINKAGE = 30  # trees that need this much have more detail than the data can support
FOREST_BINS = 255

# Boosting.
BINS = 63
MOST_ROUNDS = 1000
PATIENCE = 15  # rounds without a new best, after which a trial stops
WIDE_PATIENCE = 30  # in a table of over MOST_COLUMNS, whose error falls more slowly
TRIAL_SPEED = 2  # a trial has this many times the learning rate, and so needs fewer rounds
ENOUGH_HELD_OUT = 300  # rows to stop on; a small table uses several of its parts in turn
LEAF_ROWS = 20  # at least, in a table with enough rows for MOST_LEAVES such leaves
MOST_LEAVES = 20
LARGEST_SEED = 2**31 - 1
MOST_COLUMNS = 250  # of a wider table, so many are chosen
LINEAR_COLUMNS = 200  # of those, by a ridge regression
#: In such a table, each leaf counts this share of the rows as having no error.
LEAF_SHRINKAGE = 0.005


class _Grown(NamedTuple):
    """The trees that leave out one part."""

    trees: list[Any]
    values: list[Array]  # for each tree: shrinkages × outputs × nodes
    losses: Array  # for each shrinkage: the sum over the part's rows


@dataclass(eq=False, repr=False)
class BaseForest(SelfTuning):
    """The forest on a matrix of targets. See `ForestRegressor` for the parameters."""

    trees: int = 100
    max_features: float = 1 / 3
    leaf: int = 3

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.edges_ = _bin_edges(rows.X, FOREST_BINS)
        rows = rows._replace(X=_binned(rows.X, self.edges_))

        # The first part is a trial, which tells whether a long table needs more than a few rows.
        first, *others = range(len(rows.validation))
        self.most_drawn_ = SMALL_BOOTSTRAP_ROWS if len(rows.X) > LONG_TABLE_ROWS else len(rows.X)
        trial = self._grow(rows, first, rng)
        shrinkage = SHRINKAGES[np.argmin(trial.losses)]
        if shrinkage < NOISY_SHRINKAGE and self.most_drawn_ < len(rows.X):
            self.most_drawn_ = len(rows.X)
            trial = self._grow(rows, first, rng)

        grown = [trial, *(self._grow(rows, part, rng) for part in others)]
        best = np.argmin(sum(each.losses for each in grown))
        self.shrinkage_ = SHRINKAGES[best]
        self.trees_ = [tree for each in grown for tree in each.trees]
        self.values_ = [values[best].copy() for each in grown for values in each.values]

    def _grow(self, rows: Rows, part: int, rng: np.random.RandomState) -> _Grown:
        """The trees that leave out one part, each on rows that are drawn in proportion to their weights.

        On class shares, the squared error splits as Gini's impurity does.
        """
        training = rows.training[part]
        n_drawn = min(self.most_drawn_, _bootstrap_rows(training.sum()))
        n_trees = max(1, self.trees // len(rows.validation))
        n_features = rows.X.shape[1]
        fewest_features = min(2, n_features)
        chances = rows.weight[training] / rows.weight[training].sum()
        trees: list[Any] = []
        for sample in rng.choice(np.flatnonzero(training), (n_trees, n_drawn), p=chances):
            drawn, counts = np.unique(sample, return_counts=True)
            tree = DecisionTreeRegressor(
                max_features=max(fewest_features, round(self.max_features * n_features)),
                min_samples_leaf=self.leaf,
                random_state=rng,
            )
            with config_context(skip_parameter_validation=bool(trees)):  # the first has had it
                tree.fit(rows.X[drawn], rows.Y.T[drawn], sample_weight=counts, check_input=False)
            trees.append(tree.tree_)

        values = _shrunk_values(trees)
        held_out = rows.subset(rows.validation[part])
        predictions = _mean_of_trees(trees, values, held_out.X)
        losses = np.array([held_out.loss(predicted) for predicted in predictions])
        return _Grown(trees, values, losses * held_out.weight.sum())

    def _outputs(self, X: Array) -> Array:
        return _mean_of_trees(self.trees_, self.values_, _binned(X, self.edges_))


class ForestRegressor(SelfTuningRegressor, BaseForest):
    """A random forest: the mean of many decision trees, each grown on a random sample of the rows.

    Every split is shrunk towards its parent (Agarwal et al. 2022): the difference that it makes is
    divided by 1 + shrinkage / the parent's rows. Each fifth of the trees leaves out a fifth of the
    ``groups`` given to `fit`, on which the shrinkage is chosen.

    A tree splits a predictor at one of up to 255 quantiles, and draws 60% of the rows. In a table
    of over 20,000 rows it draws 5,000, if a trial shows that even such trees need much shrinkage.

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


def _bin_edges(X: Array, bins: int) -> list[Array]:
    """For each column, the points halfway between its quantiles."""
    return [(cuts[1:] + cuts[:-1]) / 2 for cuts in quantile_cuts(X, bins)]


def _binned(X: Array, edges_by_column: list[Array]) -> Array:
    """Each value's bin, in the single precision that trees take. They grow faster on few values."""
    bins = np.empty(X.shape, np.float32)
    for column, edges in enumerate(edges_by_column):
        bins[:, column] = np.searchsorted(edges, X[:, column])
    return bins


def _bootstrap_rows(n_rows: int) -> int:
    """How many of so many rows are drawn for a tree."""
    return min(n_rows, max(FEWEST_BOOTSTRAP_ROWS, int(BOOTSTRAP_SHARE * n_rows)))


def _mean_of_trees(trees: list[Any], values_by_tree: list[Array], bins: Array) -> Array:
    """For each row, the mean of the values of the leaves that it falls in."""
    by_tree = (
        values.take(tree.apply(bins), axis=-1) for tree, values in zip(trees, values_by_tree)
    )
    return np.asarray(sum(by_tree)) / len(trees)


def _shrunk_values(trees: list[Any]) -> list[Array]:
    """For each tree, its nodes' values as shrinkages × outputs × nodes.

    A small parent's split counts for less. From the root down, a node's value is its parent's, plus
    the share 1 / (1 + shrinkage / the parent's rows) of the difference between their means. The
    nodes of all trees are numbered in one run, so that each level takes one step.
    """
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    means = np.hstack([tree.value[:, :, 0].T for tree in trees])
    n_rows = np.hstack([tree.n_node_samples for tree in trees])
    children = np.hstack([[tree.children_left, tree.children_right] for tree in trees])
    has_children = children[0] > 0
    children += roots.repeat(sizes)

    values = np.tile(means, (len(SHRINKAGES), 1, 1))
    level = roots
    while True:
        split_nodes = level[has_children[level]]
        if len(split_nodes) == 0:
            return np.split(values, roots[1:], axis=-1)
        level = children[:, split_nodes].ravel()
        parents = np.tile(split_nodes, 2)
        share = 1 / (1 + SHRINKAGES[:, None, None] / n_rows[parents])
        values[..., level] = values[..., parents] + share * (means[:, level] - means[:, parents])


@dataclass(eq=False, repr=False)
class BaseBoosting(SelfTuning):
    """Boosting on a matrix of targets. See `BoostingRegressor` for the parameters."""

    depth: int = 4
    max_features: float = 0.3
    learning_rate: float = 0.05

    def _learn(self, rows: Rows, rng: np.random.RandomState) -> None:
        self.columns_ = _promising_columns(rows, rng)
        X = rows.X[:, self.columns_]
        # scikit-learn's own weighted binning would take as long as the boosting.
        self.edges_ = _bin_edges(X, BINS)
        rows = rows._replace(X=_binned(X, self.edges_))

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
            n_iter_no_change=WIDE_PATIENCE if self._is_wide() else PATIENCE,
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

    def _is_wide(self) -> bool:
        return bool(self.n_features_in_ > MOST_COLUMNS)

    def _new_booster(self, rows: Rows, rng: np.random.RandomState, **options: Any) -> Any:
        kind: Any = HistGradientBoostingRegressor
        if rows.is_classification:
            kind = HistGradientBoostingClassifier
        return kind(
            max_depth=self.depth,
            max_bins=BINS + 1,
            l2_regularization=LEAF_SHRINKAGE * len(rows.X) if self._is_wide() else 0.0,
            max_features=float(self.max_features),
            min_samples_leaf=int(np.clip(len(rows.X) // MOST_LEAVES, 2, LEAF_ROWS)),
            random_state=rng.randint(LARGEST_SEED),
            **options,
        )

    def _outputs(self, X: Array) -> Array:
        bins = _binned(X[:, self.columns_], self.edges_)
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
    Of more than 250 columns it uses the 250 that a ridge regression and a small forest lean on most,
    and shrinks the value of each leaf, since among so many some splits are luck.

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
    columns_ : the positions of the columns that were used.

    >>> x = np.linspace(-3, 3, 200)[:, None]
    >>> BoostingRegressor().fit(x, 5 + 5 * (x[:, 0] > 0)).predict([[-2], [2]]).round()
    array([ 5., 10.])
    """


class BoostingClassifier(SelfTuningClassifier, BaseBoosting):
    """`BoostingRegressor` for two or more classes.

    It takes the same parameters, which ``help(BoostingRegressor)`` explains.
    """


def _promising_columns(rows: Rows, rng: np.random.RandomState) -> Array:
    """The columns to boost on, each of which costs time in every round, whether it is used or not.

    Of too many, they are those with the largest standardized coefficients in a ridge regression,
    and then those with which a small forest explains most of the rest: curves and interactions.
    """
    if rows.X.shape[1] <= MOST_COLUMNS:
        return np.arange(rows.X.shape[1])
    centre, scale = centre_and_scale(rows.X, rows.weight)
    standardized = (rows.X - centre) / scale
    line = best_ridge(standardized, rows)
    strength = np.linalg.norm(line.coefficients[:, :-1], axis=0) * standardized.std(axis=0)
    by_line = np.argsort(-strength, kind="stable")[:LINEAR_COLUMNS]

    forest = RandomForestRegressor(
        n_estimators=30, max_depth=6, max_features=0.1, min_samples_leaf=LEAF_ROWS, random_state=rng
    )
    residuals = rows.Y - line.held_out
    forest.fit(rows.X, residuals.T.squeeze(), sample_weight=rows.weight)
    priority = forest.feature_importances_.copy()
    priority[by_line] = np.inf
    return np.sort(np.argsort(-priority, kind="stable")[:MOST_COLUMNS])


def _with_labels(rows: Rows, selection: Array | slice) -> tuple[Array, Array, Array]:
    """``X``, ``y`` and weights for scikit-learn, with a row for each class that has a share."""
    X = rows.X[selection]
    Y = rows.Y[:, selection]
    weight = rows.weight[selection]
    if not rows.is_classification:
        return X, Y[0], weight
    label, row = np.nonzero(Y)
    return X[row], label, weight[row] * Y[label, row]
