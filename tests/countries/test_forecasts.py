import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from pisalab import InputError, NetworkRegressor, Trends, forecast_means
from pisalab.countries.forecast_errors import CycleErrors, PooledErrors
from pisalab.countries.forecasts import Forecasts
from pisalab.countries.outlook import Coverage, Outlook
from pisalab.datasets.means import load_means
from pisalab.stats.trends import NEXT

MODELS = {
    "regression": LinearRegression(),
    "network": NetworkRegressor((3,), random_state=0),
    "bayesian": NetworkRegressor((3,), trainer="br", random_state=0),
}


def planted_errors(subject, regression, bayesian):
    """The two models' MSEs minus the last mean's, each give or take 5."""
    excess = np.array([0, regression, bayesian])
    half_width = np.array([0, 5, 5])
    rows = {
        "subject": subject,
        "model": ["carry_forward", "regression", "bayesian"],
        "mse": 100 + excess,
        "r2": 0.92,
        "minus_carry_forward": excess,
        "minus_carry_forward_low": excess - half_width,
        "minus_carry_forward_high": excess + half_width,
        "systems": 70,
    }
    return pd.DataFrame(rows)


def planted_outlook(since=0):
    rows = {
        "country": "A",
        "name": "Aland",
        "subject": "reading",
        "model": "regression",
        "year": [2022, NEXT],
        "actual": [490, np.nan],
        "last_year": [2018, 2022],
        "last": [480, 490],
        "forecast": 495,
        "forecast_low": 470,
        "forecast_high": 520,
    }
    return Outlook(pd.DataFrame(rows), since)


def test_no_forecast_or_interval_changes_when_later_cycles_are_altered():
    means = load_means()
    table = means.table.query("subject == 'science' and year < 2025")
    noise = np.random.default_rng(0).normal(0, 40, len(table)) * (table.year >= 2018)

    def issued(values):
        trends = Trends(means._replace(table=table.assign(mean=values)))
        return forecast_means(MODELS, trends, jobs=1).outlook("regression").table

    same = issued(table["mean"])
    other = issued(table["mean"] + noise)
    columns = ["country", "year", "carry_forward", *MODELS, "forecast_low", "forecast_high"]
    before, after = (rows.query("year <= 2018")[columns] for rows in (same, other))
    pd.testing.assert_frame_equal(before, after)
    assert before.query("year == 2018").bayesian.count() > 50
    assert (same.forecast - other.forecast).abs().max() > 40


def test_the_outlook_needs_a_model_that_ran():
    with pytest.raises(InputError, match="There is no model 'regression'"):
        Forecasts(pd.DataFrame(), ["ridge"]).outlook("regression")


@pytest.mark.parametrize(("excess", "winner"), [(-9, "the Bayesian network"), (-1, "no model")])
def test_pooled_errors_name_the_winners(excess, winner):
    table = pd.concat([planted_errors(subject, 9, excess) for subject in ("reading", "science")])
    pooled = PooledErrors(table, {"reading": [2022], "science": [2018, 2022]})
    sentence = pooled.sentence("science")
    assert f"of 2018 and 2022 (70 systems), {winner} clearly beat repeating" in sentence
    assert "MSE of 100 and an R² of 0.92. The MSE is 109 for regression and" in sentence
    assert f"other subjects, {winner} " in pooled.other_subjects("science")
    assert pooled.sentence("mathematics") == ""


def test_one_subject_has_no_others():
    pooled = PooledErrors(planted_errors("science", 0, 0), {"science": [2022]})
    assert pooled.other_subjects("science") == ""


def test_single_cycles_are_counted():
    table = pd.concat([planted_errors("science", -9, -9), planted_errors("reading", 9, 0)])
    table["year"] = 2022
    assert "Of 4 contests" in CycleErrors(table).sentence()
    assert (
        CycleErrors(table)
        .sentence()
        .endswith(
            "better in 2: science in 2022 (regression and the Bayesian network). The last mean was "
            "clearly better in 1: reading in 2022 (regression)."
        )
    )
    assert CycleErrors(pd.DataFrame()).sentence() == ""


def test_the_next_cycle_and_its_cautions():
    forecast = planted_outlook().of("A")
    assert forecast.sentence("reading") == "For Aland's next reading mean we expect 495 [470, 520]."
    assert forecast.sentence("science") == ""
    assert forecast.cautions()[0].startswith("What moves many systems")
    assert "could not be checked" in planted_outlook(since=2025).of("A").cautions()[0]
    assert not planted_outlook().of("B") and planted_outlook().of("B").cautions()
    nothing = Outlook(planted_outlook().table[:0]).of("A")
    assert "too few past errors" in nothing.reason and nothing.cautions() == []


def test_coverage_names_the_worst_cycle():
    rows = pd.DataFrame({"year": ["2018", "2022", "All"], "share": [0.96, 0.8, 0.88]})
    table = pd.concat(rows.assign(model=model) for model in ("carry_forward", "regression"))
    sentence = Coverage(table).sentence()
    assert "a repeated mean held 88% of the means, and 80% in their worst cycle, 2022." in sentence
    assert "around the forecasts of regression held 88%" in sentence
    assert Coverage(pd.DataFrame()).sentence() == ""
