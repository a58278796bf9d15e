import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from pisalab import NetworkRegressor, load_sample, sweep
from pisalab.evaluate.sweep import _fit_and_score, whole_groups


@pytest.fixture(scope="module")
def sample():
    return load_sample("stand-in")


def test_a_sample_shares_no_school_with_its_test_rows_and_learns_nothing_from_them(sample):
    arrays = sample.arrays()
    training, held_out = whole_groups(arrays, 300, 0)
    rows = np.isin(arrays.groups, held_out.groups)
    assert not set(training.groups) & set(held_out.groups) and len(held_out.y) == rows.sum()
    seen = []

    class Watched(LinearRegression):
        def fit(self, X, y, sample_weight=None):
            seen.append((X, y))
            return super().fit(X, y, sample_weight)

    for shift in (0, 1000):
        shifted = held_out._replace(X=held_out.X + shift, y=held_out.y + shift)
        _fit_and_score(Watched(), training, shifted, 0)
    assert all(np.array_equal(a, b) for a, b in zip(*seen))


def test_scores_are_in_the_outcomes_units_and_recover_a_planted_fit(pupils):
    sample = load_sample(pupils, outcome="grade", predictors="hours,track")
    fits = sweep(
        {"network": NetworkRegressor(), "line": LinearRegression()}, sample, [160], 9, jobs=1
    )
    medians = fits.query("subset == 'test'").groupby("model").mse.median()
    assert medians.between(20, 50).all()  # the noise has a variance of 25


def test_a_failed_fit_is_counted(pupils):
    half = pupils.assign(hours=np.where(np.arange(200) < 99, 0, pupils.hours + 1))
    sample = load_sample(half, outcome="grade", predictors="hours")
    fits = sweep({"median": NetworkRegressor(normalizer="median")}, sample, [41], 10, jobs=1)
    fits = fits.query("subset == 'test'")
    assert len(fits) == 10 and 0 < fits.diverged.sum() == fits.r2.isna().sum()
