import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, SVR

from pisalab import InputError, compare_models, cross_predict, load_sample, rivals, words
from pisalab.models.descriptions import describe
from pisalab.models.fitted import fit, takes_weights
from pisalab.models.rivals import built_in, select_models
from pisalab.plots import style

TUNED = ["ridge", "lasso", "svm", "knn", "tree"]


def rows(n, seed, noise_columns=1, bend=0.0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 2 + noise_columns))
    return X, X[:, 0] + bend * X[:, 1] ** 2 + rng.normal(0, 0.7, n)


@pytest.mark.parametrize("name", TUNED)
def test_each_finds_the_truth_in_any_units_and_three_classes(name):
    bend = 0 if name in ("ridge", "lasso") else 1
    units = np.array([0.001, 1, 1000])
    X, y = rows(400, 0, bend=bend)
    new, truth = rows(2000, 1, bend=bend)
    regressor = built_in()[name].fit(X * units, 500 + 100 * y)
    assert regressor.score(new * units, 500 + 100 * truth) > 0.7  # of 0.73, or 0.85 with the bend

    cuts = np.quantile(truth, [1 / 3, 2 / 3])
    classifier = built_in(classify=True)[name].fit(X * units, np.digitize(y, cuts))
    assert classifier.score(new * units, np.digitize(truth, cuts)) > 0.63
    assert classifier.predict_proba(new * units).sum(axis=1) == pytest.approx(1)


def test_penalties_beat_regression_among_many_predictors_and_the_lasso_drops_most():
    training = rows(100, 0, noise_columns=60)
    new = rows(2000, 1, noise_columns=60)
    line = LinearRegression().fit(*training)
    ridge = built_in()["ridge"].fit(*training)
    lasso = built_in()["lasso"].fit(*training)
    assert line.score(*new) + 0.05 < ridge.score(*new) < lasso.score(*new)
    assert np.count_nonzero(lasso.model_.coef_) < 20


def test_tuning_holds_out_whole_groups():
    rng = np.random.default_rng(0)
    school = np.arange(600) // 10
    X = rng.normal(size=(60, 3))[school] + rng.normal(0, 0.01, (600, 3))
    y = rng.normal(size=60)[school] + rng.normal(0, 0.1, 600)  # only classmates predict it
    knn = built_in()["knn"]
    assert clone(knn).fit(X, y).setting_["n_neighbors"] <= 10
    assert clone(knn).fit(X, y, groups=school).setting_["n_neighbors"] >= 40


def test_the_neighbours_are_scikit_learns():
    X, y = rows(200, 0)
    new, _ = rows(50, 1)
    ours = built_in()["knn"].fit(X, y)
    theirs = KNeighborsRegressor(**ours.setting_).fit(X / X.std(axis=0), y)
    assert ours.predict(new) == pytest.approx(theirs.predict(new / X.std(axis=0)))


@pytest.mark.parametrize("name", ["ridge", "lasso", "svm", "tree"])
def test_weights_decide_between_rows_that_disagree(name):
    X, y = rows(300, 0)
    is_heavy = np.arange(300) % 2 == 0
    model = built_in()[name].fit(X, np.where(is_heavy, y, -y), np.where(is_heavy, 50, 1))
    assert model.score(*rows(1000, 1)) > 0.55


@pytest.mark.parametrize("name", TUNED)
def test_a_class_that_one_group_holds_alone_keeps_its_chance(name):
    X, y = rows(60, 0)
    classes = np.where(np.arange(60) < 3, 2, y > 0)
    model = built_in(classify=True)[name].fit(X, classes, groups=np.arange(60) // 6)
    assert model.predict_proba(X).shape == (60, 3)


@pytest.fixture
def weighted():
    X, y = rows(120, 0)
    frame = pd.DataFrame({"x": X[:, 0], "y": y, "w": np.linspace(1, 9, 120)})
    return load_sample(frame, outcome="y", predictors="x", weight="w")


def test_a_model_without_weights_is_fitted_without_them_and_scored_with_them(weighted):
    frame = weighted.frame
    model = KNeighborsRegressor()
    assert not takes_weights(model) and takes_weights(rivals()["regression"])
    held = cross_predict({"regression": model}, weighted, assignments=1, jobs=1)
    expected = np.empty(len(frame))
    for fold in range(5):
        held_out = held.fold_of_row[0] == fold
        model.fit(frame[["x"]][~held_out], frame.y[~held_out])
        expected[held_out] = model.predict(frame[["x"]][held_out])
    assert held.scores().r2[0] == pytest.approx(r2_score(frame.y, expected, sample_weight=frame.w))


def test_a_model_that_does_not_suit_the_outcome_gets_one_line(weighted):
    for model, sample, reason in [
        (LogisticRegression(), weighted, "LogisticRegression .* predicts classes"),
        (SVR(), weighted.classes(0), "SVR .* predicts a quantity"),
        (SVC(), weighted.classes(0), "SVC .* gives no chance"),
    ]:
        with pytest.raises(InputError, match=reason):
            fit(model, sample)


def test_a_users_model_replaces_the_built_in_one_of_its_name(pupils):
    given = {
        "data": pupils,
        "outcome": "grade",
        "predictors": "hours",
        "models": "ridge",
        "jobs": 1,
    }
    table = compare_models({"ridge": Ridge(1e9)}, **given).set_index("model")
    assert table.r2.ridge < 0.01 and table.r2.regression > 0.7

    offered = built_in() | {"svm": SVR(C=7)}
    assert select_models(offered)["svm"].C == 7
    assert "ridge" in rivals() and not {"lasso", "svm", "knn", "tree"} & set(rivals())


def test_each_model_has_its_own_words_and_colour():
    models = built_in()
    assert len({style.colour(name) for name in models if name != "rbf"}) == len(models) - 1
    assert words.word("svm") == "support vector machine"
    assert all("tuned" in describe(models[name]).details for name in TUNED)
