import numpy as np
import pandas as pd
import pytest

from pisalab.datasets.means import load_means
from pisalab.datasets.published import published

pytestmark = pytest.mark.xdist_group("11")


@pytest.fixture(scope="module")
def quick(play):
    return play("11_trends", quick=True)


def test_changes_carry_the_link_error_and_gaps_do_not(quick):
    keys = ["country", "subject", "from_year", "to_year"]
    trends = quick.tables["trends"].set_index(keys).sort_index()
    turkey = trends.loc["TUR", "science", 2018, 2022]
    assert (turkey.change, turkey.se) == pytest.approx((7.638, 3.219), abs=5e-4)
    assert np.isnan(trends.se["TUR", "science", 2006, 2009]) and turkey["name"] == "Türkiye"
    assert trends.sampling_caution["USA", "science", 2018, 2022] and not turkey.sampling_caution
    argentina = trends.loc["ARG"].reset_index()
    assert 2015 not in {*argentina.from_year, *argentina.to_year}
    gap = quick.tables["gender_gap_changes"].set_index(keys).loc["TUR", "science", 2018, 2022]
    assert (gap.change, gap.se) == pytest.approx((7.407 - 5.004, np.hypot(3.569, 4.218)))


def test_a_forecast_matches_a_direct_calculation(quick):
    means = published("country_gender_means")
    means = means.query("subject == 'science' and gender == 'total' and comparable")
    wide = means.pivot(index="country", columns="year", values="mean").assign(one=1).drop("OAVG")
    known = wide[["one", 2006, 2009, 2012]].dropna().to_numpy()
    asked = wide[["one", 2009, 2012, 2015]].dropna().to_numpy()
    line = asked[:, :3] @ np.linalg.lstsq(known[:, :3], known[:, 3])[0]
    mse = quick.tables["forecasts"].set_index(["subject", "year", "model"]).mse
    assert mse["science", 2015, "regression"] == pytest.approx(np.mean((line - asked[:, 3]) ** 2))
    last = np.mean((asked[:, 2] - asked[:, 3]) ** 2)
    assert mse["science", 2015, "carry_forward"] == pytest.approx(last)
    assert set(mse.index.get_level_values("year")) == {2015, 2018, 2022, 2025}
    totals = load_means().table.query("gender == 'total'")
    assert set(quick.tables["forecasts_next"].country) == set(totals.country)


def test_a_steady_rise_is_found_and_forecast(play, save):
    rng = np.random.default_rng(0)
    rows = [
        (f"Land {i}", year, "science", "total", 400 + 5 * i + 20 * k + rng.normal(), 1)
        for i in range(20)
        for k, year in enumerate([2009, 2012, 2015, 2018, 2022])
    ]
    table = pd.DataFrame(rows, columns=["country", "year", "subject", "gender", "mean", "se"])
    run = play("11_trends", quick=True, means=save(table), highlight="land 4")
    assert "clearly rose in 20 (most of all Land " in run.text and "fell in none" in run.text
    assert "regression, the network and the Bayesian network clearly beat" in run.text
    assert "ten networks" not in run.text
    assert "model was clearly better in 6: " in run.text and "better in none." in run.text
    coming = run.tables["forecasts_next"].set_index("country").loc["Land 4"]
    assert coming.forecast_low < 520 < coming.forecast_high < 530
    assert "verdicts_11" not in run.tables


@pytest.mark.parametrize(
    ("genders", "years"),
    [
        (["total", "boys", "girls"], [2015]),
        (["boys", "girls"], [2015, 2018]),
        (["total"], [2015, 2018]),
    ],
)
def test_one_countrys_means_are_enough(play, save, genders, years):
    means = published("country_gender_means").query("country == 'FIN' and subject == 'reading'")
    means = means[means.year.isin(years) & means.gender.isin(genders)].iloc[:, :5]
    run = play("11_trends", means=save(means.assign(synthetic=len(years) == 1)), subject="reading")
    assert ("are synthetic" in run.text) == (len(years) == 1)
    assert ("Finland changed by −6" in run.text) == (len(years) == 2)
    assert ("the gap in reading (boys minus girls) was −" in run.text) == ("boys" in genders)
    assert ("are averaged" in run.text) == ("total" not in genders)
    assert set(run.tables["means_reading"].year) == set(years)
    assert ("gaps_reading" in run.tables) == ("boys" in genders)
    assert "No forecast can be checked" in run.text and "forecasts_next" not in run.tables
