"""`Survey` as a script uses it."""

import pandas as pd
import pytest

from pisalab import InputError, Survey, load_sample


@pytest.fixture
def survey(students):
    return Survey(load_sample(students, predictors=["SMINS", "IMMIG", "MATH"]))


def test_a_regression_on_some_predictors_is_that_of_a_sample_with_only_those(survey, students):
    alone = Survey(load_sample(students, predictors=["MATH"])).regression()
    pd.testing.assert_frame_equal(survey.regression(["MATH"]).table, alone.table)
    assert alone.table.term.tolist() == ["intercept", "PV1MATH"]


def test_the_gradient_is_the_regression_on_its_index(survey):
    for index in ("ESCS", "SMINS"):
        rows = survey.regression([index]).estimates.set_index(["quantity", "term"]).estimate
        expected = [rows["coefficient", index], rows["r2", ""]]
        assert survey.gradient(index).table.estimate.tolist() == pytest.approx(expected)
    with pytest.raises(InputError, match="several categories"):
        survey.gradient("IMMIG")


def test_a_predictor_that_was_not_loaded_is_refused(survey):
    with pytest.raises(InputError, match=r"SMIN is not among.*SMINS"):
        survey.regression(["SMIN"])


def test_the_rows_of_several_countries_are_not_pooled_for_another_program(students):
    both = pd.concat([students.assign(CNT="AAA"), students.assign(CNT="BBB")])
    survey = Survey(load_sample(both, several=True))
    assert survey.regression().table.country.unique().tolist() == ["AAA", "BBB"]
    with pytest.raises(InputError, match="2 countries"):
        survey.complete_rows()


def test_every_result_shows_itself(survey):
    names = "distribution naive_mean levels groups country_means changes gradient risk descriptives"
    for name in f"{names} correlations regression logistic null_model two_level".split():
        result = getattr(survey, name)()
        assert repr(result) and result._repr_html_()


def test_a_predictor_that_a_country_lacks_leaves_it_the_others(students):
    both = pd.concat([students.assign(CNT="AAA"), students.assign(CNT="BBB", SMINS=float("nan"))])
    result = Survey(load_sample(both, several=True, predictors="ESCS,SMINS")).regression()
    rows = result.table.query("country == 'BBB'").dropna(subset="se")
    assert rows.term.tolist() == ["intercept", "ESCS"]
    assert result.cautions() == ["SMINS has no values in BBB, so it is left out."]
