import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from pisalab.stats.multilevel import RandomIntercepts
from pisalab.stats.regression import logistic, moments

rng = np.random.default_rng(0)
X = (rng.normal(size=(300, 3)) + rng.normal(size=(300, 1))) * [1, 1e3, 1e-3] + [0, 1e6, 0]
Y = 450 + 30 * X[:, 0] + rng.normal(0, 60, 300)
W = rng.uniform(1, 9, (300, 1)) * rng.choice([0.5, 1.5], (300, 6))


def test_regressions_match_statsmodels_under_every_weighting():
    b, beta, r2 = moments(np.column_stack([X, Y]), W).regression()
    odds, design = logistic(X, Y < 440, W), sm.add_constant(X)
    for i, w in enumerate(W.T):
        fit = sm.WLS(Y, design, w).fit()
        np.testing.assert_allclose([*b[:, i], r2[i]], [*fit.params, fit.rsquared], rtol=1e-6)
        sd = np.sqrt(np.diag(np.cov(X.T, Y, aweights=w)))
        np.testing.assert_allclose(beta[:, i], fit.params[1:] * sd[:3] / sd[3], rtol=1e-6)
        glm = sm.GLM(Y < 440, design, sm.families.Binomial(), var_weights=w).fit()
        np.testing.assert_allclose(odds[:, i] / glm.bse, glm.tvalues, atol=1e-4)


def test_a_perfect_predictor_has_no_log_odds():
    assert np.isnan(logistic(X, X[:, 0] > 0, W)).all()
    flag = np.arange(300) < 40  # all of whom have the event
    assert np.isnan(logistic(np.column_stack([X, flag]), flag | (Y < 440), W)).all()


def test_vif_matches_statsmodels():
    expected = [variance_inflation_factor(sm.add_constant(X - X.mean(0)), i) for i in (1, 2, 3)]
    assert moments(np.column_stack([X, Y]), np.ones((300, 1))).vif()[:, 0] == pytest.approx(
        expected
    )


def nested(rng, count):
    groups = np.arange(count).repeat(rng.integers(2, 20, count))
    x = rng.normal(size=len(groups)) + rng.normal(size=count)[groups]
    y = 5 + 2 * x + rng.normal(0, 2, count)[groups] + rng.normal(0, 3, len(groups))
    return groups, x[:, None], y


def test_without_weights_two_levels_are_statsmodels_mixed_model():
    groups, x, y = nested(np.random.default_rng(1), 30)
    ours, _ = RandomIntercepts(np.ones(len(y)), groups).fit(x, y)
    theirs = sm.MixedLM(y, sm.add_constant(x), groups).fit(reml=False)
    expected = [*theirs.fe_params, theirs.cov_re[0, 0], theirs.scale]
    assert ours[:4] == pytest.approx(expected, rel=1e-3)


def test_two_level_standard_errors_match_the_spread_over_samples():
    rng, fits = np.random.default_rng(2), []
    for _ in range(300):
        groups, x, y = nested(rng, 150)
        fits.append(
            RandomIntercepts(rng.uniform(1, 3, 150)[groups], groups, by_total=True).fit(x, y)
        )
    estimates, variances = np.transpose(fits, (1, 0, 2))
    assert estimates.mean(axis=0) == pytest.approx([5, 2, 4, 9, 4 / 13], rel=0.03)
    assert np.sqrt(variances.mean(axis=0)) == pytest.approx(estimates.std(axis=0), rel=0.12)
