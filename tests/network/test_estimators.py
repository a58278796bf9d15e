import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pisalab import load_sample, sweep
from pisalab.compute.digest import digest
from pisalab.errors import InputError
from pisalab.network import DivergenceWarning, NetworkClassifier, NetworkRegressor, StallWarning
from pisalab.network.layers import Layers
from pisalab.network.split import distinct_rows
from pisalab.network.trainers import TRAINERS
from pisalab.normalize import NORMALIZERS, make_normalizer

# Many of these fits are cut short on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::pisalab.network.StallWarning")


def curve(n=120, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, (n, 2))
    return X, 450 + 40 * np.sin(X[:, 0]) + 10 * X[:, 1] + rng.normal(0, 3, n)


@parametrize_with_checks([NetworkRegressor(), NetworkClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_an_unscaled_linear_target_is_learned_as_well_as_by_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5)) * [1, 1, 1, 1, 100]
    y = 450 + X @ [30, 20, -20, 10, 0.4] + rng.normal(0, 18, 3000)
    network, line = (
        model.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for model in (NetworkRegressor(), LinearRegression())
    )
    assert line > 0.9
    assert network > line - 0.02


@pytest.mark.parametrize("trainer", TRAINERS)
def test_every_trainer_learns_and_takes_a_weight_of_2_as_a_repeated_row(trainer):
    X, y = curve()
    weight = np.resize([1, 2, 0], len(y))
    epochs = 400 if trainer in ("gd", "gdm") else 30
    options = {"trainer": trainer, "validation_fraction": 0, "max_epochs": epochs}
    weighted = NetworkRegressor((4,), **options).fit(X, y, sample_weight=weight)
    repeated = NetworkRegressor((4,), **options).fit(X.repeat(weight, 0), y.repeat(weight))
    assert weighted.predict(X) == pytest.approx(repeated.predict(X))
    assert weighted.score(X, y) > 0.75


def test_weights_pull_the_fit_to_the_weighted_mean():
    X = np.tile([[0.0], [1.0]], (2, 1))
    y = [0, 0, 10, 10]
    network = NetworkRegressor(validation_fraction=0).fit(X, y, sample_weight=[3, 1, 1, 3])
    assert network.predict([[0], [1]]) == pytest.approx([2.5, 7.5], abs=1e-4)


def test_momentum_follows_its_rule():
    X, y = curve()

    def after(trainer, epochs):
        options = {"trainer": trainer, "max_epochs": epochs, "validation_fraction": 0}
        return NetworkRegressor(**options).fit(X, y).weights_

    start, first, second = (after("gd", epochs) for epochs in range(3))
    assert after("gdm", 2) == pytest.approx(first + 0.9 * (first - start) + 0.1 * (second - first))


@given(st.floats(1e-3, 1e3), st.floats(-1e3, 1e3), st.integers(0, 100))
def test_predictions_follow_the_units_and_ignore_the_row_order(scale, shift, seed):
    X, y = curve(60)
    order = np.random.default_rng(seed).permutation(60)
    plain = NetworkRegressor((3,), max_epochs=8).fit(X, y).predict(X)
    other = NetworkRegressor((3,), max_epochs=8).fit(scale * X[order], scale * y[order] + shift)
    assert (other.predict(scale * X) - shift) / scale == pytest.approx(plain, rel=1e-6)


def test_test_rows_reach_neither_scaling_nor_weights():
    X, y = curve()
    network = NetworkRegressor(test_fraction=0.2).fit(X, y)
    changed = y.copy()
    changed[network.split_["test"]] += 1000
    refit = NetworkRegressor(test_fraction=0.2).fit(X, changed)
    assert np.array_equal(refit.predict(X), network.predict(X))


def test_groups_stay_whole():
    X, y = curve()
    groups = np.array([f"school {i % 12}" for i in range(len(y))])
    split = NetworkRegressor(test_fraction=0.2).fit(X, y, groups=groups).split_
    assert [len(set(groups[rows])) for rows in split.values()] == [8, 2, 2]
    assert sorted(np.concatenate(list(split.values()))) == list(range(len(y)))


def test_no_pattern_of_categorical_data_is_held_out_whole():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    y = X[:, 0] ^ X[:, 1]
    for seed in range(5):
        assert NetworkRegressor(random_state=seed).fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_epochs": 2}, "epochs"),
        ({"goal": 0.1}, "goal"),
        ({"min_grad": 0.05}, "gradient"),
        ({}, "validation"),
        ({"hidden_layer_sizes": (), "min_grad": 0, "validation_fraction": 0}, "mu"),
    ],
)
def test_stops(options, reason):
    assert NetworkRegressor(**options).fit(*curve()).stop_reason_ == reason


@pytest.mark.parametrize("validation", [0, 0.15])
def test_a_diverged_fit_says_so_and_predicts_numbers(validation):
    X, y = curve()
    with pytest.warns(DivergenceWarning) as caught:
        network = NetworkRegressor(
            trainer="gd", learning_rate=50, validation_fraction=validation
        ).fit(X, y)
    assert caught[0].filename == __file__
    assert network.stop_reason_ == "diverged"
    assert np.isfinite(network.predict(X)).all()


@pytest.mark.parametrize(
    ("options", "patience"),
    [
        ({}, 6),
        ({"trainer": "scg"}, 50),
        ({"trainer": "rp"}, 50),
        ({"trainer": "rp", "matlab": True}, 6),
    ],
)
def test_each_trainer_has_its_own_patience(options, patience):
    network = NetworkRegressor(**options).fit(*curve(60))
    waited = network.history_.validation[network.best_epoch_ :]
    assert (network.stop_reason_, (waited > waited.min()).sum()) == ("validation", patience)


def test_a_stalled_fit_says_so():
    X, y = curve()
    with pytest.warns(StallWarning, match="worse than a straight line"):
        slow = NetworkRegressor(trainer="gd", max_epochs=5).fit(X, y)
    assert slow.stalled_ and slow.score(X, y) < LinearRegression().fit(X, y).score(X, y)


@pytest.mark.parametrize(
    "options", [{}, {"trainer": "scg"}, {"transfer": "purelin"}, {"goal": 2}, {"trainer": "br"}]
)
def test_a_fit_that_did_what_it_could_has_not_stalled(options):
    X, y = curve()
    wide = np.random.default_rng(0).normal(size=(12, 20))
    for rows in [(X, y), (X, X[:, 0]), (X, np.full(len(y), 7.7)), (wide, y[:12])]:
        assert not NetworkRegressor((3,), max_epochs=100, **options).fit(*rows).stalled_


def test_scg_matches_regression_with_its_own_patience_and_stalls_with_that_of_lm():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_t(5, (2500, 12)) + rng.normal(size=(2500, 1))).add_prefix("x")
    score = X @ rng.normal(size=12)
    frame = X.assign(score=score + rng.normal(0, 1.2 * score.std(), 2500))
    sample = load_sample(frame, outcome="score", predictors=list(X))
    design = {"trainer": "scg", "transfer": "logsig", "normalizer": "minmax"}
    models = {"own": NetworkRegressor((8,), **design), "line": LinearRegression()}
    models["six"] = NetworkRegressor((8,), max_fail=6, **design)
    fits = sweep(models, sample, [2000], 6, jobs=1).query("subset == 'test'")
    means = fits.groupby("model")[["r2", "stalled"]].mean()
    assert means.r2.own > means.r2.line - 0.02 > means.r2.six
    assert means.stalled.own < 0.2 and means.stalled.six > 0.6


@pytest.mark.parametrize("output", ["tansig", "logsig"])
def test_a_bounded_output_reaches_the_whole_target(output):
    X, y = curve()
    assert NetworkRegressor(output_transfer=output).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("normalizer", NORMALIZERS)
@pytest.mark.parametrize("output", ["purelin", "logsig"])
def test_continuing_on_more_rows_starts_from_the_same_predictions(normalizer, output):
    X, y = curve()
    more_X = np.vstack([X, 3 * X + 1])
    more_y = np.append(y, 2 * y)
    network = NetworkRegressor(
        (4, 3), normalizer=normalizer, output_transfer=output, warm_start=True
    )
    before = network.fit(X, y).predict(more_X)
    after = network.set_params(max_epochs=0).fit(more_X, more_y).predict(more_X)
    assert np.abs(after - before).max() < 1e-9
    assert not network.out_of_range(more_X).any(axis=None)


def test_continuing_renormalizes_and_learns_the_new_rows():
    X, y = curve(300)
    low = X[:, 0] < 3
    network = NetworkRegressor(normalizer="qnet", warm_start=True).fit(X[low], y[low]).fit(X, y)
    assert network.score(X, y) > 0.97
    assert network.scaling_.inputs.transform(X).max() < 0.9


def test_out_of_range_names_rows_and_columns():
    X = pd.DataFrame({"dependants": np.arange(11.0), "income": np.arange(11.0) ** 2})
    network = NetworkRegressor(normalizer="qnet").fit(X, X.income)
    new = pd.DataFrame({"dependants": [5, 1000], "income": [0, 100]}, index=["a", "b"])
    assert network.out_of_range(new).to_dict("index") == {
        "a": {"dependants": False, "income": False},
        "b": {"dependants": True, "income": False},
    }


def test_a_zero_median_is_named():
    X = pd.DataFrame({"a": np.arange(1.0, 41), "absences": [0] * 35 + [3] * 5})
    with pytest.raises(InputError, match="absences"):
        NetworkRegressor(normalizer="median").fit(X, X.a)


def test_a_network_too_large_for_lm_names_scg():
    with pytest.raises(InputError, match="scg"):
        NetworkRegressor((500, 500)).fit(*curve(1000))


@pytest.mark.parametrize(
    "options",
    [{"trainer": "adam"}, {"transfer": "relu"}, {"validation_fraction": 1}, {"max_fail": 0}],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        NetworkRegressor(**options).fit(*curve())


def test_pipeline_search_and_pickle_with_frames_as_output():
    X, y = curve()
    X[::9, 1] = np.nan
    pipeline = make_pipeline(SimpleImputer(), NetworkRegressor())
    grid = {"networkregressor__transfer": ["purelin", "tansig"]}
    with sklearn.config_context(transform_output="pandas"):
        search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
        assert search.best_params_ == {"networkregressor__transfer": "tansig"}
        assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize(
    ("data", "least"),
    [
        (datasets.load_iris(return_X_y=True), 0.93),
        (datasets.load_wine(return_X_y=True), 0.93),
        (datasets.load_breast_cancer(return_X_y=True), 0.93),
        (datasets.make_circles(400, noise=0.1, factor=0.5, random_state=0), 0.95),
    ],
)
def test_default_classifier_on_benchmarks(data, least):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(NetworkClassifier(), *data, cv=folds).mean() >= least


@pytest.mark.parametrize("output", [None, "logsig", "purelin"])
def test_classifier_with_squared_error_and_text_labels(output):
    X, codes = datasets.load_iris(return_X_y=True)
    y = np.array(["setosa", "versicolor", "virginica"])[codes]
    network = NetworkClassifier(trainer="lm", output_transfer=output).fit(X, y)
    assert network.score(X, y) > 0.93
    assert network.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert network.predict_proba(X).min() >= 0


def test_the_toolbox_stalls_with_a_logsig_output():
    X, y = datasets.load_iris(return_X_y=True)
    options = {"trainer": "lm", "output_transfer": "logsig", "validation_fraction": 0}
    with pytest.warns(StallWarning):
        network = NetworkClassifier(matlab=True, max_epochs=100, **options).fit(X, y)
    assert network.history_.training.iloc[-1] == pytest.approx(1 / 6, abs=0.005)


def test_a_network_can_be_a_key_of_the_cache():
    assert digest(NetworkRegressor()) == digest(NetworkRegressor()) != digest(NetworkClassifier())


@pytest.mark.parametrize(
    ("name", "theirs"), [("zscore", StandardScaler()), ("qnet", MinMaxScaler((0.15, 0.85)))]
)
def test_normalizers_agree_with_scikit_learns(name, theirs):
    X, y = curve()
    ours = make_normalizer(name).fit(X[:20])
    assert ours.transform(X) == pytest.approx(theirs.fit(X[:20]).transform(X), abs=1e-12)
    fits = [NetworkRegressor(normalizer=n, max_epochs=3).fit(X, y) for n in (name, theirs)]
    assert fits[0].predict(X) == pytest.approx(fits[1].predict(X))


def test_distinct_rows_are_numbered_as_numpy_sorts_them():
    rows = np.random.default_rng(0).choice([-256, -1.5, -0.0, 0, 1e-300, 2, 256], (500, 3))
    expected = np.unique(rows, axis=0, return_inverse=True)[1]
    assert np.array_equal(distinct_rows(rows[:, :2], rows[:, 2:]), expected)


def test_weight_count():
    assert Layers([5, 10, 1], ["tansig", "purelin"]).n_weights == 71
