"""The sentences and cautions of a survey's results, on planted numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pisalab.survey.collection import Collection, SamplingDesign
from pisalab.survey.estimates import Estimate, Name, estimates_table
from pisalab.survey.model_results import (
    Gradient,
    Logistic,
    NullModel,
    Regression,
    Risk,
    TwoLevel,
)
from pisalab.survey.outcome_results import (
    Changes,
    CountryMeans,
    Distribution,
    Groups,
    Levels,
    NaiveMean,
)
from pisalab.survey.result import Context

GRADE = Context("grade", unit="units of grade")
SCORE = Context("Science score", "PISA points", "students", "schools", is_score=True)
SEVERAL = replace(SCORE, several=True)


def row(quantity, value, se=1.0, term="", note="", dropped=0.0, **name):
    name = Name(quantity, name.pop("meaning", term or quantity), term, **name)
    return Estimate(name, value, se, value - 2 * se, value + 2 * se, 1200, dropped, note)


def one(*rows):
    return estimates_table({"TUR": rows})


def two(first, second):
    return estimates_table({"FIN": [first], "TUR": [second]})


@pytest.mark.parametrize(
    "kind",
    [Distribution, Levels, Groups, Gradient, Risk, Regression, Logistic, NullModel, TwoLevel],
)
def test_an_empty_result_gives_its_reason_and_no_sentence(kind):
    result = kind(estimates_table({}), SCORE, "It does not apply.")
    assert not result and repr(result) == "It does not apply."
    assert result.sentence() == "" and result.cautions() == []


def test_the_mean_of_one_population_and_the_range_of_several():
    mean = row("mean", 425)
    assert Distribution(one(mean), GRADE).sentence() == "The mean of grade is 425.0 [423.0, 427.0]."
    assert Distribution(two(row("mean", 530), mean), SEVERAL).sentence() == (
        "The mean science score is 530.0 [528.0, 532.0] in FIN and 425.0 [423.0, 427.0] in TUR."
    )
    result = Distribution(two(row("mean", np.nan, note="Too few."), mean), SEVERAL, "", ("USA",))
    assert result.sentence() == "The mean science score is 425.0 [423.0, 427.0] in TUR."
    assert result.cautions() == ["FIN: Too few.", "The file has no such scores for USA."]


@pytest.mark.parametrize(
    ("ratios", "ending"),
    [
        ([1.2], "is 1.2 times the naive one."),
        ([3.0], "sample of 1/9 the size would be as precise."),
        ([1.0, 1.1, 5.0], "is typically 1.1 times the naive one."),
    ],
)
def test_the_naive_standard_error(ratios, ending):
    assert NaiveMean(pd.DataFrame({"se_ratio": ratios})).sentence().endswith(ending)
    assert NaiveMean(pd.DataFrame({"se_ratio": [np.nan]})).sentence() == ""


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("below_level2", "below Level 2 is 44.0 ["),
        ("at_or_above_400", "benchmark of 400 is 44.0 ["),
    ],
)
def test_the_lowest_level_is_reported(term, words):
    assert words in Levels(one(row("percent", 44, term=term)), SCORE).sentence()
    assert Levels(one(row("percent", 44, term="pass")), GRADE).sentence() == ""


@pytest.mark.parametrize(
    ("gap", "se", "start"),
    [
        (9, 1, "Boys are ahead, by 9.0 [7.0, 11.0] PISA points."),
        (-9, 1, "Girls are ahead, by 9.0 [7.0, 11.0] PISA points."),
        (1, 1, "Neither boys nor girls are clearly ahead"),
        (9, np.nan, "Boys are ahead, by 9.0 PISA points. Without a standard error"),
    ],
)
def test_the_gender_gap(gap, se, start):
    assert Groups(one(row("boys_minus_girls", gap, se)), SCORE).sentence().startswith(start)


def test_gender_gaps_of_several_populations_are_counted_and_drawn():
    gaps = two(row("boys_minus_girls", -19), row("boys_minus_girls", 1))
    groups = Groups(gaps, SEVERAL, overall=two(row("mean", 400), row("mean", 500)))
    assert groups.sentence().startswith("Girls are clearly ahead in FIN by 19.0 [17.0, 21.0]")
    means, differences = groups.panels()
    assert means.table.name.tolist() == ["TUR", "FIN"] and differences.is_difference


@pytest.mark.parametrize(
    ("changes", "se", "ending"),
    [
        ([9], 1, "The mean clearly rose by 9.0 [7.0, 11.0] from 2015 to 2018."),
        ([-9], 1, "fell by 9.0 [7.0, 11.0] from 2015 to 2018."),
        ([1], 1, "which may be chance."),
        ([9], np.nan, "No change in a mean can be tested."),
        ([9, 8, -9, 0], 1, "from 2015 to 2018. Any other change may be chance."),
    ],
)
def test_changes(changes, se, ending):
    table = pd.DataFrame({"change": changes, "se": se, "from_year": 2015, "to_year": 2018})
    table = table.assign(change_low=table.change - 2 * se, change_high=table.change + 2 * se)
    assert Changes(table.assign(statistic="Mean")).sentence().endswith(ending)


def test_country_means_ask_for_a_missing_year():
    assert "Set year" in CountryMeans(pd.DataFrame({"year": [np.nan]})).sentence()
    assert CountryMeans(pd.DataFrame({"year": [2018]})).sentence() == ""


def test_the_gradient_and_the_risk():
    slope = row("coefficient", 20, term="ESCS")
    sentence = Gradient(one(slope, row("r2", 0.09, 0.01)), SCORE).sentence()
    assert sentence.endswith("That index accounts for 9% of the variance.")
    assert "20.0 [18.0, 22.0] higher for each unit of ESCS" in sentence
    assert Gradient(two(slope, slope), SEVERAL).sentence().endswith("in TUR.")
    halving = row("coefficient", np.log(0.5), 0.05, "ESCS")
    assert (
        Risk(one(halving), SCORE)
        .sentence()
        .endswith("50.0% [44.7%, 54.8%] lower for each unit of ESCS.")
    )
    assert Risk(two(halving, halving), SEVERAL).sentence() == ""
    assert Risk(one(row("coefficient", np.nan, term="ESCS")), SCORE).sentence() == ""


def regression(hours, sleep, se=1.0, dropped=0.0, vif=1.0):
    rows = one(
        row("coefficient", 50, se, "intercept"),
        row("coefficient", hours, se, "hours"),
        row("coefficient", sleep, se, "sleep", meaning="Sleep, in hours"),
        row("r2", 0.25, 0.01, dropped=dropped),
        row("vif", vif, term="hours"),
    )
    return Regression(rows, GRADE)


@pytest.mark.parametrize(
    ("values", "ending"),
    [
        ((4, 1), "being equal, grade is 4.0 [2.0, 6.0] higher for each unit of hours."),
        ((1, -4), "is 4.0 [2.0, 6.0] lower for each unit of “Sleep, in hours”."),
        ((4, -4), "of hours, and 4.0 [2.0, 6.0] lower for each unit of “Sleep, in hours”."),
        ((1, 1), "No predictor is clearly related to grade (p < .05)."),
        ((4, 4, np.nan), "The regression's R² is 0.250 [0.230, 0.270]. It uses 1,200 rows."),
        ((4, 4, np.nan, 0.1), "and drops 10.0% of the sample for missing values."),
    ],
)
def test_a_regression_names_its_clear_predictors(values, ending):
    assert regression(*values).sentence().endswith(ending)


def test_a_regression_warns_of_overlap_and_of_what_it_left_out():
    assert regression(4, 4).cautions() == []
    result = replace(regression(4, 4, vif=6), left_out={"TUR": {"age": "is constant"}})
    assert result.cautions() == [
        "age is constant, so it is left out.",
        "The VIF is above 5 for hours. Read their coefficients together.",
    ]
    assert "age is constant in TUR" in replace(result, context=SEVERAL).cautions()[0]


@pytest.mark.parametrize(
    ("errors", "ending"),
    [
        ({"hours": 1, "sleep": 1}, "much the same standard errors."),
        ({"hours": 0.5}, "The slope's standard error is 2.0 times the naive one."),
        ({"hours": 0.5, "sleep": 0.5}, "are 2.0 times the naive ones."),
        ({"hours": 0.5, "sleep": 0.25}, "are 2.0 to 4.0 times the naive ones."),
    ],
)
def test_a_regression_beside_the_naive_one(errors, ending):
    errors = pd.Series({"intercept": 0.1, **errors})
    assert regression(4, 4).beside(errors, errors).sentence().endswith(ending)


def test_logistic_regression_speaks_of_each_event():
    low = row("coefficient", -4, term="hours", event="low", event_meaning="Below Level 2")
    high = row("coefficient", 4, term="hours", event="above_600", event_meaning="Above 600")
    sentence = Logistic(one(low), SCORE).sentence()
    assert sentence.endswith("Level 2 are 98.2% [86.5%, 99.8%] lower for each unit of hours.")
    both = Logistic(one(low, high), SCORE)
    assert "being above 600 are 55 [7, 403] times as high" in both.sentence()
    assert both.table.event.tolist() == ["Below Level 2", "Above 600"]
    assert both.table.odds.tolist() == pytest.approx(np.exp([-4, 4]))


def test_the_intraclass_correlation_is_stated_and_not_tested():
    icc = row("icc", 0.5, 0.05)
    assert NullModel(one(icc), SCORE).sentence().endswith("between schools is 0.50 [0.40, 0.60].")
    result = TwoLevel(one(row("coefficient", 4, term="hours"), icc), SCORE)
    assert result.sentence().startswith("Of the variance that the predictors leave")
    assert result.table.p.isna().tolist() == [False, True]
    assert TwoLevel(two(icc, icc), SEVERAL).sentence() == ""


@pytest.mark.parametrize(
    ("design", "section", "words", "absent"),
    [
        (SamplingDesign(80, "fay", "w"), "distribution", "Fay's balanced", "complete rows"),
        (SamplingDesign(75, "jk2", has_variance_of_first=True), "levels", "The first", "Fay"),
        (SamplingDesign(80, "brr", n_plausible_values=5), "linear", "Rubin's", "Two-level"),
        (SamplingDesign(400, is_plain=True), "linear", "the classical ones", "weighted"),
        (SamplingDesign(400, is_plain=True), "groups", "400 bootstrap", "classical"),
        (SamplingDesign(400, weight="w"), "null", "Weights were scaled", "complete rows"),
        (
            SamplingDesign(0, "fay", problem="No standard error."),
            "null",
            "no standard errors",
            "Fay",
        ),
    ],
)
def test_the_methods_describe_what_ran(design, section, words, absent):
    methods = Collection(
        pd.DataFrame({"country": "TUR", "section": [section], "se": 1.0}), {"TUR": design}
    ).methods()
    assert words in methods and absent not in methods


@pytest.mark.parametrize("se", [1.0, float("nan")])
def test_the_methods_name_sandwich_errors_only_where_there_are_any(se):
    table = pd.DataFrame({"country": "TUR", "section": ["null"], "se": se})
    methods = Collection(table, {"TUR": SamplingDesign(400)}).methods()
    assert ("sandwich" in methods) == (se == 1)
