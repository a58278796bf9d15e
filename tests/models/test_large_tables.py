"""The work that the rivals leave out on wide and on long tables does not cost them their answer."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from pisalab import (
    BoostingClassifier,
    BoostingRegressor,
    ForestRegressor,
    NetworkEnsemble,
    SplineRegressor,
)
from pisalab.models import splines, trees
from pisalab.models.marginals import quantile_cuts


def test_splines_of_items_need_fewer_terms_for_the_same_predictions(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 5, (600, 3)).astype(float)
    y = (X[:, 0] == 2) + X[:, 1] + rng.standard_normal(600)
    unseen = rng.uniform(0, 6, (50, 3))
    reduced = SplineRegressor().fit(X, y)
    monkeypatch.setattr(splines.BaseSplines, "_directions", lambda *_: {})
    whole = SplineRegressor().fit(X, y)
    assert reduced.coefficients_.size == 3 * 3 + 1 < whole.coefficients_.size
    assert reduced.predict(unseen) == pytest.approx(whole.predict(unseen))


def test_splines_of_many_measurements_do_too_even_if_one_value_is_very_common(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, splines.FEW_CURVES + 1))
    X[:200, 0] = 0.123
    y = (X[:, 0] == 0.123) + np.sin(3 * X[:, 1]) + rng.standard_normal(600)
    reduced = SplineRegressor(common_values=False).fit(X, y)
    monkeypatch.setattr(splines.BaseSplines, "_directions", lambda *_: {})
    whole = SplineRegressor(common_values=False).fit(X, y)
    assert reduced.coefficients_.size < whole.coefficients_.size
    assert reduced.predict(X) == pytest.approx(whole.predict(X))


def test_boosting_on_a_wide_table_keeps_a_line_and_a_curve_that_no_line_shows(monkeypatch):
    monkeypatch.setattr(trees, "MOST_COLUMNS", 10)
    monkeypatch.setattr(trees, "LINEAR_COLUMNS", 5)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 60))
    X = np.vstack([X, X * np.where(np.arange(60) == 50, -1, 1)])  # so column 50 has no slope at all
    y = X[:, 40] + 2 * np.abs(X[:, 50])
    groups = np.tile(np.arange(500), 2)
    regressor = BoostingRegressor().fit(X, y, groups=groups)
    classifier = BoostingClassifier().fit(X, y > np.median(y), groups=groups)
    for model in (regressor, classifier):
        assert len(model.columns_) == 10
        assert {40, 50} <= set(model.columns_)
    new = rng.standard_normal((500, 60))
    assert r2_score(new[:, 40] + 2 * np.abs(new[:, 50]), regressor.predict(new)) > 0.9


@pytest.mark.parametrize(("noise", "most_drawn"), [(5, 500), (0, 3000)])
def test_a_forest_draws_few_rows_of_a_long_table_only_if_it_is_noisy(
    monkeypatch, noise, most_drawn
):
    monkeypatch.setattr(trees, "LONG_TABLE_ROWS", 2000)
    monkeypatch.setattr(trees, "SMALL_BOOTSTRAP_ROWS", 500)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((3000, 3))
    y = X.sum(axis=1) + noise * rng.standard_normal(3000)
    assert ForestRegressor(trees=50).fit(X, y).most_drawn_ == most_drawn


@pytest.mark.parametrize(("columns", "ramps"), [(100, 12), (200, 10), (400, 6)])
def test_many_predictors_share_the_networks_ramps_and_dummies_take_no_share(columns, ramps):
    rng = np.random.default_rng(0)
    X = np.hstack([rng.standard_normal((2300, columns)), rng.integers(0, 2, (2300, 100))])
    network = NetworkEnsemble(units=2, members=2, max_epochs=1).fit(X, X[:, 0])
    assert np.bincount(network.ramp_column_).tolist() == [ramps] * columns + [1] * 100


@pytest.mark.parametrize("n_rows", [1, 7, 100, 1001])
def test_the_cuts_are_numpys_quantiles(n_rows):
    x = np.random.default_rng(0).standard_normal(n_rows).round(1)
    expected = np.quantile(x, np.linspace(0, 1, 21), method="inverted_cdf")
    [cuts] = quantile_cuts(x[:, None], 20)
    assert cuts.tolist() == np.unique(expected).tolist()
