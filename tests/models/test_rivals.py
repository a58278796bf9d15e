import inspect
import re

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from pisalab import (
    InputError,
    NetworkEnsemble,
    NetworkEnsembleClassifier,
    NetworkRegressor,
    RBFRegressor,
    rivals,
)
from pisalab.models.descriptions import describe
from pisalab.models.members import Inputs, Members
from pisalab.models.parts import divide_into_parts
from pisalab.models.ridge import ridge_path
from pisalab.models.rivals import built_in

BENDING = ["splines", "network", "forest", "boosting", "rbf"]
TUNED = ["ridge", "lasso", "svm", "knn", "tree"]
REGRESSORS = [NetworkRegressor, *(type(built_in()[name]) for name in [*BENDING, *TUNED])]


def rows(n, seed, bend=1.0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 3))
    return X, X[:, 0] + bend * X[:, 1] ** 2 + rng.normal(0, 0.7, n)


@parametrize_with_checks(
    [
        NetworkEnsemble(8, members=2, max_epochs=5),
        NetworkEnsembleClassifier(8, members=2, max_epochs=5),
        RBFRegressor(16),
        built_in()["ridge"],
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", BENDING)
def test_each_rival_finds_a_curve_and_three_classes(name):
    X, y = rows(400, 0)
    new, truth = rows(2000, 1)
    regressor, classifier = built_in()[name], built_in(classify=True)[name]
    assert regressor.fit(X, y).score(new, truth) > 0.75  # of 0.85; a line gets 0.41
    classifier.fit(X, np.digitize(y, [0.5, 2]))
    assert classifier.score(new, np.digitize(truth, [0.5, 2])) > 0.66


@pytest.mark.parametrize("n", [60, 200])
def test_the_network_keeps_up_with_regression_on_a_small_linear_table(n):
    new = rows(5000, 99, bend=0)
    gains = [
        NetworkEnsemble().fit(*training).score(*new) - LinearRegression().fit(*training).score(*new)
        for training in (rows(n, seed, bend=0) for seed in range(5))
    ]
    assert np.mean(gains) > -0.01


def test_the_members_gradient_is_that_of_their_loss():
    rng = np.random.default_rng(0)
    shapes = [(2, 3, 4), (5, 2, 3), (2, 1, 3), (2, 1, 1)]
    members = Members(*(rng.normal(size=shape) for shape in shapes))
    inputs = Inputs(rng.normal(size=(9, 4)), csr_array(rng.integers(2, size=(9, 5))))
    direction = [rng.normal(size=w.shape) for w in members]

    def loss(step):
        moved = Members(*(w + step * d for w, d in zip(members, direction)))
        return np.sum(moved.forward(inputs)[1] ** 2) / 2

    gradient = members.gradient(inputs, *members.forward(inputs))
    slope = sum(np.sum(g * d) for g, d in zip(gradient, direction))
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6)


def test_the_ridge_is_scikit_learns_and_its_parts_keep_groups_whole():
    X, y = rows(100, 0)
    groups = np.arange(100) // 5
    weight = np.linspace(1, 3, 100)
    parts = divide_into_parts(X, y[:, None], weight, groups, 5, np.random.RandomState(0))
    group_of_row = np.array([groups[(row == X).all(axis=1)][0] for row in parts.X])
    [ours] = ridge_path(parts.X, parts, np.array([30.0]))
    for held in parts.validation:
        assert not {*group_of_row[held]} & {*group_of_row[~held]}
        theirs = Ridge(30).fit(parts.X[~held], parts.Y[0, ~held], parts.weight[~held])
        assert ours.held_out[0, held] == pytest.approx(theirs.predict(parts.X[held]))


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_the_help_explains_every_argument(regressor):
    entries = re.findall(r"^([\w, ]+) : ", inspect.getdoc(regressor), re.MULTILINE)
    explained = ", ".join(entries).split(", ")
    assert set(regressor().get_params()) <= set(explained)


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_no_private_name_of_scikit_learn_is_overridden(regressor):
    private = {name for name in dir(BaseEstimator) if re.match("_(?!_|abc)", name)}
    for kind in regressor.__mro__:
        if kind.__module__.startswith("pisalab"):
            assert not private & set(vars(kind))


def test_the_words_follow_the_network_that_was_asked_for():
    assert "ensemble of 7 networks of 32" in describe(NetworkEnsemble(members=7)).kind
    words = describe(rivals(hidden=[20], transfer="logsig", normalizer="median")["network"]).kind
    assert "layer of 20 LOGSIG" in words and "median" in words and "ensemble" not in words
    with pytest.raises(InputError, match="need network among"):
        rivals(["forest"], hidden=[3])
    with pytest.raises(InputError, match="boosting"):
        rivals(["bosting"])
