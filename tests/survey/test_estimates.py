import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from pisalab import Survey, load_sample, survey_estimate
from pisalab.stats import survey
from pisalab.stats.intervals import holm, with_interval
from pisalab.stats.metrics import classification_scores, regression_scores
from pisalab.stats.regression import moments

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(300, 2)) * [1, 100], RNG.uniform(0.5, 3, (300, 4))
Y = 450 + X @ [20, 0.1] + RNG.normal(0, 30, 300)


def mean(values, weights):
    return np.average(values, weights=weights)


def test_80_replicates_each_one_away_give_a_standard_error_of_2():
    replicates = np.tile([[1.5, 0.5], [0.5, 1.5]], 40)
    assert survey_estimate(mean, [498, 502], [1, 1], replicates) == pytest.approx((500, 2))


def test_a_student_is_placed_by_each_plausible_value():
    share, _ = survey_estimate(
        lambda y, w: mean(y > 420.07, w), [[410, 415, 425, 430, 435]], [1], np.ones((1, 80))
    )
    assert share == pytest.approx(0.6)


@given(st.integers(0, 1000), st.floats(1e-3, 1e3))
def test_estimates_ignore_row_order_and_the_scale_of_weights(seed, scale):
    def statistic(y, weights, X):
        b, _, r2 = moments(np.column_stack([X, y]), weights).regression()
        return {
            "slope": b[1],
            "r2": r2,
            "sd": survey.standard_deviation(y, weights),
            "median": survey.percentiles(y, weights, [0.5])[0],
        }

    def table(rows, factor):
        weightings = survey.fay(factor * W[rows, 0], factor * W[rows, 1:])
        return survey.estimate(lambda y, w: statistic(y, w, X[rows]), [Y[rows]], weightings)

    pd.testing.assert_frame_equal(
        table(np.random.default_rng(seed).permutation(300), scale), table(np.arange(300), 1)
    )


def test_the_bootstrap_sees_clustering():
    groups = np.arange(60).repeat(5)
    y = Y[groups]
    table = survey.estimate(
        lambda y, w: {"": y @ w / w.sum(0)}, [y], survey.bootstrap(np.ones(300), groups, 0)
    )
    assert table.se.item() == pytest.approx(stats.sem(Y[:60]), rel=0.1)


def test_an_interval_from_few_groups_is_a_t_interval():
    weightings = survey.bootstrap(np.ones(4), np.arange(4), 0)
    table = survey.estimate(lambda y, w: {"": y @ w / w.sum(0)}, [Y[:4]], weightings)
    row = with_interval(table, df=weightings.df).iloc[0]
    low, high = stats.ttest_1samp(Y[:4], 0).confidence_interval()
    assert row.estimate_high - row.estimate_low == pytest.approx(high - low, rel=0.1)


def test_scores_match_scikit_learn():
    predicted, w = 450 + 20 * X[:, 0], W[:, 0]
    found = regression_scores(Y, predicted, w)
    assert found["r2"] == pytest.approx(metrics.r2_score(Y, predicted, sample_weight=w))
    assert [found["slope"], found["intercept"]] == pytest.approx(
        np.polyfit(Y, predicted, 1, w=np.sqrt(w))
    )
    passed, chance = Y > 450, stats.norm.cdf(X[:, 0]).round(1)
    found = classification_scores(passed, chance, W)
    assert found["auc"][0] == pytest.approx(metrics.roc_auc_score(passed, chance, sample_weight=w))
    assert found["kappa"][0] == pytest.approx(
        metrics.cohen_kappa_score(passed, chance > 0.5, sample_weight=w)
    )
    assert found["false_pass"][0] == pytest.approx(
        metrics.confusion_matrix(passed, chance > 0.5, sample_weight=w, normalize="all")[0, 1]
    )


def test_holm_counts_a_missing_test_and_leaves_it_missing():
    found = holm(pd.Series([0.04, 0.001, np.nan, 0.012]))
    np.testing.assert_allclose(found, [0.08, 0.004, np.nan, 0.036])


@pytest.mark.parametrize("n", [1, 2, 63, 64, 65, 128, 1000])
def test_percentiles_are_numpys_with_ties_and_zero_weights(n):
    rng, shares = np.random.default_rng(n), [0.05, 0.25, 0.5, 0.75, 1]
    y, weights = rng.normal(size=n).round(2), rng.integers(0, 3, (n, 9)).astype(float)
    weights[0], weights[:, 0] = 2, 1
    theirs = [np.quantile(y, shares, weights=w, method="inverted_cdf") for w in weights.T]
    assert np.array_equal(survey.percentiles(y, weights, shares), np.transpose(theirs))


def test_a_statistic_that_changes_its_arguments_leaves_the_survey_as_it_was():
    def doubling(y, W):
        y *= 2
        W *= 2
        return {("total", "Total"): y @ W}

    population = Survey(load_sample("stand-in"))
    first = population.estimates(doubling).table.estimate.item()
    assert population.estimates(doubling).table.estimate.item() == first
