import numpy as np
import pandas as pd
import pytest

from pisalab.datasets.published import published
from pisalab.errors import InputError, NotApplicable
from pisalab.papers import benzer

pytestmark = pytest.mark.xdist_group("06")


@pytest.fixture(scope="module")
def quick(play):
    return play("06_countries", quick=True)


@pytest.fixture
def papers():
    means = published("country_gender_means").query("subject == 'science' and gender != 'total'")
    return means[means.country.isin(benzer.COUNTRIES) & means.year.isin(benzer.YEARS)]


def test_regression_and_carry_forward_match_a_direct_calculation(quick, papers):
    table = papers.pivot(index=["country", "gender"], columns="year", values="mean")
    mse = quick.tables["countries_held_out"].set_index("model").mse
    assert len(quick.tables["countries_predictions"]) == 70
    assert mse.carry_forward == pytest.approx(((table[2012] - table[2009]) ** 2).mean())
    X = np.c_[np.ones(70), np.arange(70) // 2, np.arange(70) % 2, table[[2006, 2009]]]
    error = np.linalg.lstsq(X, table[2012])[1].item() / 70
    fitted = quick.tables["countries_in_sample"].iloc[0]
    assert fitted.mse == pytest.approx(error) and mse.regression > error
    assert fitted.squared_r == pytest.approx(1 - error / table[2012].var(ddof=0))


def test_the_winners_are_the_best_of_their_searches(quick):
    runs = quick.tables["countries_search"].query("arm == 'girls'")
    shown = quick.tables["countries_in_sample"].query("arm == 'girls'").set_index("model").mse
    assert shown.winner_of_the_search == pytest.approx(runs.mse.min())
    assert shown.one_layer_winner == pytest.approx(runs.mse[runs.layers == 1].min())
    overall = quick.figures["countries_girls"].figure.axes[-1]
    targets, outputs = overall.lines[0].get_data()
    assert np.mean((outputs - targets) ** 2) == pytest.approx(runs.mse.min())
    assert set(quick.tables["verdicts_06"].verdict) == {"not tested"}


def test_no_model_sees_the_country_that_it_predicts(play, quick, papers, save):
    rows = (papers.country == "TUR") & (papers.year == 2012)
    changed = save(papers.assign(mean=papers["mean"] + 80 * rows))
    other = play("06_countries", quick=True, means=changed)
    before = quick.tables["countries_predictions"].drop(columns="actual")
    after = other.tables["countries_predictions"].drop(columns="actual")
    pd.testing.assert_frame_equal(before.query("country == 'TUR'"), after.query("country == 'TUR'"))
    assert (before.regression - after.regression).abs().max() > 1
    assert "verdicts_06" not in other.tables


def test_ten_countries_are_enough_and_nine_are_not(play, papers, save):
    ten = play("06_countries", quick=True, means=save(papers[:60]))
    assert "10 countries have" in ten.text
    assert np.isfinite(ten.tables["countries_held_out"].mse_high).all()
    with pytest.raises(NotApplicable, match=r"needs 10 countries .* and finds 9"):
        play("06_countries", quick=True, means=save(papers[:54]))
    with pytest.raises(InputError, match="rising order"):
        play("06_countries", quick=True, years=[2012, 2009])


def test_the_answer_comes_before_the_papers_search(quick):
    assert quick.text.index("On 35 countries held out") < quick.text.index("a search's winner")
    assert set(quick.figures) == {
        "country_means",
        "search",
        "countries_girls",
        "network_or_regression",
    }
