import numpy as np
import pytest

from pisalab import NetworkRegressor, resolve
from pisalab.datasets.published import published
from pisalab.studies import countries, forecasts, prepare

QUICK = {"quick": True, "jobs": 1, "repeats": 1}


def test_regression_and_carry_forward_match_a_direct_calculation():
    settings = resolve("06", QUICK)
    table = settings.country_means.complete(settings.years)
    scores = forecasts.scores(settings, forecasts.held_out(settings)).set_index("model")
    assert len(table) == 70 and "OAVG" not in table.index
    assert scores.mse.carry_forward == pytest.approx(((table[2012] - table[2009]) ** 2).mean())
    fitted = countries.in_sample(settings, countries.search(settings)).iloc[0]
    assert (fitted.mse, fitted.squared_r) == pytest.approx((83, 0.94), rel=0.01)
    assert scores.mse.regression > fitted.mse


def test_no_model_sees_the_country_or_the_cycle_that_it_predicts(save):
    means = published("country_gender_means")

    def predictions(study, rows):
        changed = means.assign(mean=means["mean"] + 80 * rows)
        return study(resolve("06", QUICK | {"means": save(changed)})).drop(columns="actual")

    before, after = (
        predictions(forecasts.held_out, rows)
        for rows in (0, (means.country == "TUR") & (means.year == 2012))
    )
    assert before[before.country == "TUR"].equals(
        after[after.country == "TUR"]
    ) and not before.equals(after)
    before, after = (predictions(forecasts.forecast, rows) for rows in (0, means.year >= 2015))
    assert before[before.year == 2015].equals(after[after.year == 2015]) and set(before.year) == {
        2015,
        2018,
    }


@pytest.mark.parametrize("layers", [(10,), (10, 10)])
def test_bayesian_regularization_copes_with_the_country_table(layers):
    settings = resolve("06", {})
    design, errors = forecasts._design(settings.country_means.complete(settings.years)), []
    for seed in range(7):
        fold, predicted = prepare.folds(design.groups, 5, seed), np.empty(70)
        for k in range(5):
            network = NetworkRegressor(layers, trainer="br", random_state=seed).fit(
                design.X[fold != k], design.y[fold != k]
            )
            predicted[fold == k] = network.predict(design.X[fold == k])
        errors.append(np.mean((predicted - design.y) ** 2))
    assert np.median(errors) < 130, errors
