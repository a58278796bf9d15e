import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge

from pisalab import CountryPanel, InputError, cross_predict
from pisalab.countries.heldout import HeldOutErrors
from pisalab.countries.panel import Coefficients
from pisalab.datasets.means import Means
from pisalab.papers import benzer


@pytest.fixture
def panel():
    """Twelve countries that gain or lose 10 points, and one that lacks its girls."""
    rows = [
        (f"C{i:02}", year, "reading", gender, 400 + 5 * i + (-1) ** i * gain + lead)
        for i in range(13)
        for year, gain in {2018: 0, 2022: 10}.items()
        for gender, lead in {"boys": 0, "girls": 20}.items()
    ]
    table = pd.DataFrame(rows[:-1], columns=["country", "year", "subject", "gender", "mean"])
    names = {code: f"Land {code}" for code in table.country}
    return CountryPanel(Means(table, names, {}, False), "reading", [2018, 2022])


def planted_errors(ends, stalled=()):
    table = pd.DataFrame(
        {
            "year": 2012,
            "model": ["carry_forward", "regression", "bayesian", "network_average"],
            "mse": [85, 16, 111, 7],
            "minus_regression": -9,
            "minus_regression_low": ends[0],
            "minus_regression_high": ends[1],
        }
    )
    return HeldOutErrors(table, "science", 35, stalled)


def test_a_panel_says_where_a_country_stands(panel):
    size = "12 countries have boys' and girls' means in all of 2018 and 2022."
    assert panel.sentence() == panel.sentence("C12") == size
    assert "Land C10 went from 460 points in 2018 to 470 in 2022" in panel.sentence("C10")
    assert panel.sentence("C10").endswith("ranked 1 of 12.")
    assert panel.ranked().country.iloc[0] == "C10"


def test_any_model_can_join_but_the_baselines_must_stay(panel):
    models = {"regression": LinearRegression(), "mine": Ridge()}
    with pytest.raises(InputError, match="Keep regression and carry_forward"):
        panel.errors(cross_predict(models, panel.sample(), keep=True, jobs=1))
    models["carry_forward"] = benzer.LastMean()
    errors = panel.errors(cross_predict(models, panel.sample(), limited=False, keep=True, jobs=1))
    assert errors.mse.carry_forward == pytest.approx(100)
    assert errors.sentence().startswith("On 12 countries held out, mine ")
    assert "stalled" not in errors.layout().note


@pytest.mark.parametrize(
    ("ends", "standing"),
    [
        ((-12, -6), "is clearly ahead of"),
        ((-12, 6), "cannot be told from"),
        ((2, 6), "is clearly behind"),
    ],
)
def test_the_headline_follows_the_errors(ends, standing):
    sentence = planted_errors(ends).sentence()
    assert f"the mean of ten networks {standing} regression" in sentence
    assert "2012 science means is 7 and regression's is 16, a difference of −9 [" in sentence
    assert "ahead of the Bayesian network (111)" in sentence and sentence.endswith("MSE of 85.")


def test_the_baselines_alone_and_the_share_of_stalls():
    errors = planted_errors((-12, -6), stalled=[True, False, False, False])
    assert "25% stalled" in errors.layout().note
    errors.table = errors.table[:2]
    assert errors.sentence() == "Repeating the last cycle's mean gives an MSE of 85."


def test_the_regression_names_its_clear_predictors():
    table = pd.DataFrame(
        {"term": ["Intercept", "Girls", "Mean of 2009"], "coefficient": [9, -2, 0.9]}
    )
    assert Coefficients(table.assign(p=0.01), 2012).sentence() == (
        "At p < .05, the regression relies on being a girl (coefficient −2.00) and the mean of 2009 "
        "(coefficient 0.90)."
    )
    assert (
        Coefficients(table.assign(p=[0.01, 0.2, 0.2]), 2012).sentence().startswith("No predictor")
    )
